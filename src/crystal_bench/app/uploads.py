"""Score uploaded files, and write the results for download."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from crystal_bench.data.location import Location
from crystal_bench.data.predictions import read_predictions, run_names
from crystal_bench.data.references import load_references
from crystal_bench.data.results import RESULTS_FORMAT, sample_scores
from crystal_bench.errors import InputError
from crystal_bench.files import write_whole
from crystal_bench.records import Question, Report
from crystal_bench.reporting.html import report_page
from crystal_bench.reporting.spreadsheet import to_csv
from crystal_bench.scoring import Scorer

MOST_MEGABYTES = 50
MOST_ROWS = 10_000
MOST_FILES = 8


@dataclass(frozen=True)
class Scored:
    """One visitor's results. The folder of downloads goes when this object does."""

    reports: dict[str, Report]
    own_references: bool
    folder: TemporaryDirectory[str]

    def downloads(self) -> list[str]:
        return sorted(map(str, Path(self.folder.name).iterdir()))


def score_uploads(
    files: Sequence[Path],
    references_file: Path | None,
    loaded: list[Question],
    scorer: Scorer,
    progress: Callable[[str, int, int], object],
) -> Scored:
    if not 0 < len(files) <= MOST_FILES:
        raise InputError(f"Upload 1 to {MOST_FILES} prediction files.")
    try:
        references = load_references(Location(str(references_file)), MOST_ROWS) if references_file else loaded
        rows = [read_predictions(file, references, most_rows=MOST_ROWS) for file in files]
    except InputError as error:
        message = str(error)
        for file in filter(None, (*files, references_file)):
            message = message.replace(str(file), file.name)
        raise InputError(message) from None
    named = zip(run_names([Path(file.name) for file in files]), rows, strict=True)
    reports = {name: scorer.score(given, references, progress=partial(progress, name)) for name, given in named}
    return Scored(reports, references_file is not None, _write_downloads(reports))


def _write_downloads(reports: Mapping[str, Report]) -> TemporaryDirectory[str]:
    rows = [{"run": name, **sample_scores(sample)} for name, report in reports.items() for sample in report.samples]
    summaries = {"format": RESULTS_FORMAT, "runs": {name: report.summary for name, report in reports.items()}}
    texts = {
        "samples.csv": to_csv(rows),
        "summary.json": json.dumps(summaries, indent=2),
        "report.html": report_page(reports),
    }
    folder = TemporaryDirectory(prefix="crystal-results-")
    for name, text in texts.items():
        write_whole(Path(folder.name) / name, text)
    return folder
