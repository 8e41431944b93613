"""The `wsrs` command. It uses argparse because Beam does, and hands Beam the options it does not know."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from expander.errors import InputError, exit_on_bad_input, require_extra
from wsrs_pipeline.recipe import Recipe, load_recipe


def main(argv: Sequence[str] | None = None) -> None:
    arguments, beam_flags = _parser().parse_known_args(argv)
    with exit_on_bad_input():
        recipe = load_recipe(arguments.config) if arguments.config else Recipe()
        if arguments.seed is not None:
            if not 0 <= arguments.seed < 2**32:
                raise InputError(f"--seed must be from 0 to {2**32 - 1}")
            recipe = replace(recipe, seed=arguments.seed)
        if arguments.dictionary:
            recipe = replace(recipe, dictionary=arguments.dictionary)
        require_extra("beam", "apache_beam")
        from wsrs_pipeline.pipeline import run

        manifest = run(recipe, arguments.input, arguments.output, beam_flags, arguments.overwrite)
    if manifest is None:
        print("The graph builds. Nothing was run.", file=sys.stderr)
        return
    counts = manifest.counts
    print(f"{manifest.size():,} pairs from {counts.get('documents', 0):,} documents are in {arguments.output}")
    print(f"{counts['senses with examples']:,} of {counts['senses']:,} senses have examples: see coverage.html")
    for reason, amount in manifest.dropped.items():
        print(f"Left out, {reason}: {amount:,}")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="wsrs",
        description="Turn public text into balanced pairs of shorthand and its expansion.",
        epilog="Other options go to Apache Beam, such as --runner DataflowRunner or --direct_num_workers 4.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add(
        "--input",
        metavar="GLOB",
        nargs="+",
        action="extend",
        default=[],
        help="files or folders: a document a line (.txt), JSON Lines, either gzipped, or Parquet",
    )
    add("--output", metavar="DIR", required=True, help="the folder for shards, report and manifest")
    add("--config", metavar="RECIPE.toml", type=Path, help="a recipe, such as configs/wsrs/bundled.toml")
    add("--seed", metavar="N", type=int, help="replaces the recipe's seed")
    add("--dictionary", metavar="FILE", help="your own table, laid over the bundled dictionary")
    add("--overwrite", action="store_true", help="replace a data set that is already in DIR")
    return parser
