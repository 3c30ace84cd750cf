"""`crystal setup` and `crystal dataset`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import typer

from crystal_bench.cli.options import with_option_groups
from crystal_bench.cli.output import say, show
from crystal_bench.datasets.benchmark import build_benchmark, build_sample, import_dataset
from crystal_bench.datasets.card import DEFAULT_FOLDER, read_manifest
from crystal_bench.datasets.location import UPSTREAM, Location, is_file_name
from crystal_bench.datasets.mapping import PRESETS, read_mapping
from crystal_bench.datasets.references import load_references
from crystal_bench.datasets.sample import SAMPLE_SIZE
from crystal_bench.datasets.schema import Statistics
from crystal_bench.datasets.user_questions import (
    CheckedQuestions,
    build_split,
    check_built,
    read_questions,
    slips_in_steps,
)
from crystal_bench.errors import InputError
from crystal_bench.reporting.terminal import table
from crystal_bench.scoring.inputs.columns import REFERENCES

app = typer.Typer(
    help="Import open benchmarks, and check, build, export and upload your own questions.", no_args_is_help=True
)

_Out = Annotated[Path, typer.Option(metavar="DIR", help="The dataset folder to write.")]


@dataclass(frozen=True)
class OwnFile:
    file: Annotated[Path, typer.Argument(help="JSON Lines, JSON, CSV, TSV, xlsx or Parquet.")]
    images: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where image names start. The default is the file's folder.")
    ] = None
    column: Annotated[
        list[str] | None, typer.Option(metavar="FIELD=COLUMN", help="Name a column, as in reference_steps=working.")
    ] = None
    mapping: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="A mapping, as for `import`: answers by index, steps in a paragraph."),
    ] = None

    def read(self) -> CheckedQuestions:
        columns = replace(REFERENCES, flag="--column").renamed(self.column or ())
        return read_questions(self.file, columns, self.images, read_mapping(self.mapping) if self.mapping else None)


def setup(
    sample: Annotated[bool, typer.Option("--sample", help="Build the built-in sample, which is not CRYSTAL.")] = False,
    source: Annotated[str | None, typer.Option(metavar="REF", help=f"A copy of {UPSTREAM}: folder or Hub id.")] = None,
    out: _Out = DEFAULT_FOLDER,
    rows: Annotated[
        int | None, typer.Option(min=1, help=f"Rows in each sample split. The default is {SAMPLE_SIZE}.")
    ] = None,
) -> None:
    """Build ./crystal/ for load_dataset("crystal"), and register evaluate.load("crystal")."""
    if (sample and source) or (rows and not sample):
        raise InputError("Give either --source, or --sample with an optional --rows.")
    statistics = build_sample(out, rows or SAMPLE_SIZE) if sample else build_benchmark(out, source or UPSTREAM)
    from crystal_bench.hub.metric import register_metric

    register_metric()
    _show_statistics(statistics)
    say(f"Wrote {'the built-in sample (not the CRYSTAL benchmark)' if sample else 'the benchmark'} to {out}.")
    say(f'Now load_dataset("{out}") works in this folder, and evaluate.load("crystal") in any.')


@app.command()
@with_option_groups
def check(own: OwnFile) -> None:
    """List every bad row of a questions file or a dataset folder, with statistics of the good ones."""
    if manifest := read_manifest(own.file):
        if own != OwnFile(own.file):
            raise InputError(f"{own.file} is a built dataset. Leave out --images, --column and --mapping.")
        parts = {f"Good rows of {split}": check_built(own.file, split) for split in manifest.rows}
    else:
        parts = {"Good rows": own.read()}
    problems = [problem for data in parts.values() for problem in data.problems]
    questions = [question for data in parts.values() for question in data.questions]
    problems += [f"reference {question.id}: {slip}" for question in questions for slip in slips_in_steps(question)]
    _show_statistics({title: data.statistics() for title, data in parts.items()})
    for problem in problems:
        say(f"{own.file}: {problem}")
    if problems:
        raise InputError(f"{own.file} has {len(problems)} problem(s).")
    say("No problems.")


@app.command()
@with_option_groups
def build(
    own: OwnFile, out: _Out, split: Annotated[str, typer.Option(help="The split that the rows become.")] = "test"
) -> None:
    """Build a dataset folder from a questions file and its images."""
    _show_statistics(build_split(own.read(), out, split))
    say(f'Wrote {out}. Use it as --references {out}, or with load_dataset("{out}").')


@app.command("import")
def import_(
    name: Annotated[str, typer.Argument(help=f"One of {', '.join(PRESETS)}, or a mapping file.")],
    source: Annotated[str | None, typer.Option(metavar="REF", help="A copy: file, folder or Hub id.")] = None,
    split: Annotated[
        str | None,
        typer.Option(help="The source's split. The default is the mapping's."),
    ] = None,
    images: Annotated[Path | None, typer.Option(metavar="DIR", help="Where a file's image names start.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="The folder to write. The default is NAME.")] = None,
) -> None:
    """Build a dataset folder from an open benchmark."""
    out = out or Path(Path(name).stem.lower())
    _show_statistics(import_dataset(read_mapping(name), out, source, split, images))
    say(f"Wrote {out}, which is not the CRYSTAL benchmark. Use it as --references {out}.")


@app.command()
def export(
    references: Annotated[str, typer.Argument(metavar="REF", help="A file, dataset folder or Hub id.")],
    trainer: Annotated[
        str, typer.Option("--for", metavar="TRAINER", help="verl, easyr1, ms-swift, or sft for a warm start.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where train.parquet and validation.parquet go.")],
    split: Annotated[str | None, typer.Option(help="A dataset's split. The default is train.")] = None,
    validation_rows: Annotated[int, typer.Option(min=0, help="Rows to hold out of training.")] = 256,
    max_pixels: Annotated[int | None, typer.Option(min=3_136, help="Shrink larger pictures to this.")] = None,
    allow_test_split: Annotated[bool, typer.Option("--allow-test-split", help="Allow the test split.")] = False,
) -> None:
    """Write a dataset in the layout that another trainer reads."""
    from crystal_bench.training.export import check_trainer, export
    from crystal_bench.training.rows import check_split

    check_trainer(trainer)
    check_split(split or "", allow_test_split)
    is_file = is_file_name(Location(references).resolved())
    questions = load_references(Location(references, split or (None if is_file else "train")))
    for path, rows in export(questions, trainer, out, validation_rows, max_pixels).items():
        say(f"Wrote {rows:,} rows to {path}.")


@app.command()
def push(
    folder: Annotated[Path, typer.Argument(help="A built dataset folder.")],
    repository: Annotated[str, typer.Argument(help="The Hub repository, as in user/name.")],
    public: Annotated[bool, typer.Option("--public", help="Let anyone read it.")] = False,
) -> None:
    """Upload a dataset folder to the Hub, as a private repository by default."""
    from crystal_bench.hub.publish import push_dataset

    say(push_dataset(folder, repository, public))


def _show_statistics(statistics: Mapping[str, Statistics]) -> None:
    for split, counts in statistics.items():
        show(table((split, ""), counts.lines().items(), text_columns=2))
