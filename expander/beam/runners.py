"""Beam's options, with defaults that work on a laptop."""

import logging
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import grpc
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
from apache_beam.runners.portability.fn_api_runner import worker_handlers

from expander.cores import usable_cores
from expander.errors import InputError, require_extra

_LOCAL_RUNNER = "apache_beam.runners.portability.fn_api_runner.FnApiRunner"


def beam_options(flags: Sequence[str], one_process: bool = False) -> PipelineOptions:
    """Options from Beam's own flags. A local job uses every core, unless they or `one_process` say no."""
    for previous, flag in pairwise(["", *flags]):
        if not flag.startswith("-") and (not previous.startswith("-") or "=" in previous):
            raise InputError(f"{flag} follows no option; put a pattern in quotes, or repeat --input")
    options = PipelineOptions(list(flags))
    known = options.get_all_options(display_warnings=False)
    if unknown := options.get_all_options(retain_unknown_options=True).keys() - known.keys():
        raise InputError(f"neither this job nor Beam has an option --{min(unknown)}")
    runner = (known["runner"] or "direct").lower().removesuffix("runner")
    if runner in ("direct", "fnapi"):  # DirectRunner would first try to download Prism
        options.view_as(StandardOptions).runner = _LOCAL_RUNNER
        direct = options.view_as(DirectOptions)
        if not (one_process or _given(flags, "direct_num_workers")):
            direct.direct_num_workers = usable_cores()
        if direct.direct_num_workers != 1 and not _given(flags, "direct_running_mode"):
            direct.direct_running_mode = "multi_processing"
        for module in (worker_handlers, local_job_service):
            vars(module)["grpc"] = _LoopbackGrpc()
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


class _LoopbackGrpc:
    """gRPC for Beam's local runner, which would otherwise serve its data on every interface, to anyone."""

    def __getattr__(self, name: str) -> Any:
        return getattr(grpc, name)

    def server(self, *arguments: Any, **options: Any) -> Any:
        server = grpc.server(*arguments, **options)
        bind = server.add_insecure_port
        server.add_insecure_port = lambda address: bind(address.replace("[::]", "localhost"))
        return server


def _is_news(record: logging.LogRecord) -> bool:
    """Every local worker starts with a warning about a folder that only containers have."""
    return "No semi_persistent_directory found" not in record.getMessage()


def _given(flags: Sequence[str], option: str) -> bool:
    return any(flag.partition("=")[0] == f"--{option}" for flag in flags)
