"""Score uploaded files, and write the results for download."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from crystal_bench.app.remote import RemoteEncoder, UploadEncoder
from crystal_bench.checking import FactChecker
from crystal_bench.datasets.location import Location
from crystal_bench.datasets.references import load_references
from crystal_bench.encoding import Embedder
from crystal_bench.errors import InputError
from crystal_bench.files import write_whole
from crystal_bench.io.prediction_files import read_predictions, run_names
from crystal_bench.io.results import RESULTS_FORMAT, sample_scores
from crystal_bench.parsing import parse_prediction
from crystal_bench.records import Question, Report
from crystal_bench.reporting.comparison import compare
from crystal_bench.reporting.explorer import explorer_page
from crystal_bench.reporting.spreadsheet import to_csv
from crystal_bench.scoring import Scorer
from crystal_bench.scoring.notes import TOPICS_NOTE

MOST_MEGABYTES = 50
MOST_ROWS = 10_000
MOST_FILES = 8


_NAMES_A_FLAG = re.compile(r"(?<=\.) (?:(?!\. ).)*(?: --[a-z]|`crystal ).*")
_GPU_REFUSED = (
    "The GPU was refused, so these files were scored on the CPU. That is slower, and the scores are the same."
)


@dataclass(frozen=True)
class Scored:
    """One visitor's results. The folder of downloads goes when this object does."""

    page: str
    folder: TemporaryDirectory[str]

    def downloads(self) -> list[str]:
        return sorted(map(str, Path(self.folder.name).iterdir()))


def score_uploads(
    files: Sequence[Path],
    references_file: Path | None,
    loaded: list[Question],
    verify: bool,
    remote: RemoteEncoder | None,
    progress: Callable[[str, int, int], object],
) -> Scored:
    if not 0 < len(files) <= MOST_FILES:
        raise InputError(f"Upload 1 to {MOST_FILES} prediction files.")
    notes: list[str] = []
    try:
        references = load_references(Location(str(references_file)), MOST_ROWS) if references_file else loaded
        rows = [read_predictions(file, references, most_rows=MOST_ROWS, say=notes.append) for file in files]
    except InputError as error:
        message = str(error)
        for file in filter(None, (*files, references_file)):
            message = message.replace(str(file), file.name)
        raise InputError(for_the_page(message)) from None
    scorer = Scorer(verify=verify)
    if remote:
        predicted = (step for given in rows for row in given for step in parse_prediction(row).steps)
        wanted = (step for question in references for chain in question.chains for step in chain)
        encoder = UploadEncoder(remote, [*wanted, *predicted])
        # Outside a GPU call, ZeroGPU only pretends to have CUDA.
        scorer = Scorer(encoder, checker=FactChecker(Embedder(encoder), None, "cpu") if verify else None)
        notes += [_GPU_REFUSED] * encoder.was_refused
    named = zip(run_names([Path(file.name) for file in files]), rows, strict=True)
    reports = {name: scorer.score(given, references, progress=partial(progress, name)) for name, given in named}
    for report in reports.values():
        report.summary["notes"] = [*notes, *map(for_the_page, report.summary["notes"])]
    # An uploaded file must not be able to name a picture on the server.
    page = explorer_page(reports, compare(reports, scorer, references), () if references_file else references)
    return Scored(page, _write_downloads(reports, page))


def for_the_page(message: str) -> str:
    """A visitor has no command line, so a mend is put in the page's terms."""
    if message == TOPICS_NOTE:
        return 'Only topics were compared, and no fact was checked. Tick "Check facts", and score the files again.'
    return _NAMES_A_FLAG.sub(" Mend the file, and upload it again.", message, count=1)


def _write_downloads(reports: Mapping[str, Report], page: str) -> TemporaryDirectory[str]:
    rows = [{"run": name, **sample_scores(sample)} for name, report in reports.items() for sample in report.samples]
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
