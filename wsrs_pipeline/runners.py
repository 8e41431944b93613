"""Beam's options, with defaults that work on a laptop."""

import logging
import os
import sys
from collections.abc import Sequence

from apache_beam.options.pipeline_options import (
    DirectOptions,
    GoogleCloudOptions,
    PipelineOptions,
    SetupOptions,
    StandardOptions,
    WorkerOptions,
)
from apache_beam.options.pipeline_options_validator import PipelineOptionsValidator
from apache_beam.runners.portability import local_job_service

from expander.errors import InputError, require_extra

_LOCAL_RUNNER = "apache_beam.runners.portability.fn_api_runner.FnApiRunner"


def beam_options(flags: Sequence[str], one_process: bool = False) -> PipelineOptions:
    """Options from Beam's own flags. A local job uses every core, unless they or `one_process` say no."""
    options = PipelineOptions(list(flags))
    known = options.get_all_options(display_warnings=False)
    if unknown := options.get_all_options(retain_unknown_options=True).keys() - known.keys():
        raise InputError(f"neither wsrs nor Beam has an option --{min(unknown)}")
    runner = (known["runner"] or "direct").lower().removesuffix("runner")
    if runner in ("direct", "fnapi"):  # DirectRunner would first try to download Prism
        options.view_as(StandardOptions).runner = _LOCAL_RUNNER
        direct = options.view_as(DirectOptions)
        if not (one_process or _given(flags, "direct_num_workers")):
            direct.direct_num_workers = _cores()
        if direct.direct_num_workers != 1 and not _given(flags, "direct_running_mode"):
            direct.direct_running_mode = "multi_processing"
        logging.getLogger(local_job_service.__name__).addFilter(_is_news)
    elif runner == "dataflow":
        require_extra("dataflow", "google_auth_httplib2")
        # Without a valid one, Beam would go and create a bucket, even in a dry run.
        if PipelineOptionsValidator(options, None).validate_gcs_path(
            options.view_as(GoogleCloudOptions), "temp_location"
        ):
            raise InputError("Dataflow needs a --temp_location such as gs://your-bucket/tmp")
        if not (options.view_as(SetupOptions).extra_packages or options.view_as(WorkerOptions).sdk_container_image):
            raise InputError(
                "Dataflow's workers need this package: run `pip wheel --no-deps -w dist .` in your clone, "
                "and give the wheel with --extra_package"
            )
    return options


def _is_news(record: logging.LogRecord) -> bool:
    """Every local worker starts with a warning about a folder that only containers have."""
    return "No semi_persistent_directory found" not in record.getMessage()


def _given(flags: Sequence[str], option: str) -> bool:
    return any(flag.partition("=")[0] == f"--{option}" for flag in flags)


def _cores() -> int:
    """The cores that this process may use, which on a shared machine are fewer than it has."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
