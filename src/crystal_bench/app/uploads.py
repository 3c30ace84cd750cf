"""Score uploaded files, and write the results for download."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from crystal_bench.app.catalogue import Catalogue
from crystal_bench.datasets.file_formats import read_table
from crystal_bench.datasets.location import Location
from crystal_bench.datasets.prediction_files import read_predictions, run_names
from crystal_bench.datasets.references import load_references
from crystal_bench.errors import InputError
from crystal_bench.files import write_whole
from crystal_bench.reporting.explorer import explorer_page
from crystal_bench.reporting.report import Report
from crystal_bench.reporting.results_folder import RESULTS_FORMAT, sample_scores
from crystal_bench.running.comparison import with_baselines
from crystal_bench.scorer import Scorer
from crystal_bench.scoring.inputs.columns import PREDICTIONS, REFERENCES, Columns
from crystal_bench.scoring.notes import TOPICS_NOTE
from crystal_bench.scoring.text.printable import to_csv

MOST_MEGABYTES = 50
MOST_ROWS = 10_000
MOST_FILES = 8
MOST_CHECKED = 500

_OR_A_FLAG = re.compile(r", or (?:name|pick) \w+ with --.*")
_NAMES_A_FLAG = re.compile(r"(?<=\.) (?:(?!\. ).)*(?: --[a-z]|`crystal ).*")


@dataclass(frozen=True)
class Scored:
    """One visitor's results. The folder of downloads goes when this object does."""

    page: str
    notes: list[str]
    """About the files, which a visitor should read before any score."""
    folder: TemporaryDirectory[str]

    def downloads(self) -> list[str]:
        return sorted(map(str, Path(self.folder.name).iterdir()))


def score_uploads(
    files: Sequence[Path],
    references_file: Path | None,
    catalogue: Catalogue,
    scorers: Mapping[bool, Scorer],
    verifies: bool,
    progress: Callable[[str, int, int], object],
) -> Scored:
    if not 0 < len(files) <= MOST_FILES:
        raise InputError(f"Upload 1 to {MOST_FILES} prediction files.")

    def as_uploaded(message: str) -> str:
        for file in filter(None, (*files, references_file)):
            message = message.replace(str(file), file.name)
        return for_the_page(message)

    notes = [] if references_file else [f"No references were uploaded, so {catalogue.title} is used."]
    try:
        references = catalogue.references
        if references_file:
            references = load_references(Location(str(references_file)), MOST_ROWS, True, notes.append)
        rows = [read_predictions(file, references, most_rows=MOST_ROWS, say=notes.append) for file in files]
    except InputError as error:
        raise InputError(_explained(as_uploaded(str(error)), files[0], references_file, catalogue)) from None
    verifies = verifies or any(question.required_checks for question in references)
    scorer = scorers[verifies]
    if verifies and (count := sum(map(len, rows))) > MOST_CHECKED:
        raise InputError(
            f"Facts are checked here for up to {MOST_CHECKED} responses, and these are {count:,}. "
            'Upload fewer, or untick "Check facts" and leave out any required checks.'
        )
    named = zip(run_names([Path(file.name) for file in files]), rows, strict=True)
    reports = {name: scorer.score(given, references, progress=partial(progress, name)) for name, given in named}
    notes = list(map(as_uploaded, notes))
    for report in reports.values():
        report.summary["notes"] = [*notes, *map(for_the_page, report.summary["notes"])]
    # An uploaded file must not be able to name a picture on the server.
    page = explorer_page(reports, with_baselines(reports, scorer, references), () if references_file else references)
    return Scored(page, notes, _write_downloads(reports, page))


def for_the_page(message: str) -> str:
    """A visitor has no command line, so a mend is put in the page's terms."""
    if "--verify" in message:
        said = "No fact was checked." if message == TOPICS_NOTE else f"{message.partition('. ')[0]}."
        return f'{said} To check steps, tick "Check facts", and score the files again.'
    return _NAMES_A_FLAG.sub(" Mend the file, and upload it again.", _OR_A_FLAG.sub(".", message), count=1)


def _explained(message: str, file: Path, references_file: Path | None, catalogue: Catalogue) -> str:
    """A file in the wrong box has a simpler mend than the one that its columns call for."""
    if _fits(file, REFERENCES) and not _fits(file, PREDICTIONS):
        if references_file and _fits(references_file, PREDICTIONS):
            return "The two files seem to be swapped: upload each in the other's box."
        if not references_file:
            return f"If {file.name} holds your references, upload it under References. Otherwise: {message}"
    if not references_file and re.search(r"\b(?:ids?|references?)\b", message):
        return f"No references were uploaded, so {catalogue.title} was used. Upload yours under References. {message}"
    return message


def _fits(file: Path, columns: Columns) -> bool:
    try:
        return bool(read_table(file, columns, MOST_ROWS))
    except InputError:
        return False


def _write_downloads(reports: Mapping[str, Report], page: str) -> TemporaryDirectory[str]:
    rows = [
        {"run": name, **sample_scores(sample), **{f"check_{check}": how for check, how in sample.checks.items()}}
        for name, report in reports.items()
        for sample in report.samples
    ]
    summaries = {"format": RESULTS_FORMAT, "runs": {name: report.summary for name, report in reports.items()}}
    texts = {
        "samples.csv": to_csv(rows),
        "summary.json": json.dumps(summaries, indent=2),
        "report.html": page,
    }
    folder = TemporaryDirectory(prefix="crystal-results-")
    for name, text in texts.items():
        write_whole(Path(folder.name) / name, text)
    return folder
