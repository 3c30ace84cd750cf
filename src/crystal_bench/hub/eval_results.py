"""Propose a run's scores to a model's repository, as the Hub's evaluation results."""

import re
from pathlib import Path
from typing import NamedTuple

import huggingface_hub
import yaml

from crystal_bench.datasets.folder import read_manifest
from crystal_bench.datasets.hub_source import explaining_hub_errors, hub_revision, is_hub_id
from crystal_bench.errors import InputError
from crystal_bench.reporting import wording
from crystal_bench.reporting.report import Report
from crystal_bench.running.runs import Run
from crystal_bench.scoring.notes import SAMPLE_NOTE, TOPICS_NOTE


class HubDataset(NamedTuple):
    id: str
    revision: str | None
    split: str | None


def check_publishable(report: Report) -> None:
    summary = report.summary
    if SAMPLE_NOTE in summary["notes"]:
        raise InputError("These scores are on the built-in sample, which is no benchmark. Run on a real dataset.")
    if summary.get("partial") or "missing" in summary["statuses"]:
        raise InputError("This is a partial run. Ask the model every question, and publish that run.")
    if failed := sum(summary["statuses"].get(status, 0) for status in ("failed", "judge_failed")):
        raise InputError(f"{failed:,} call(s) to the model or the judge failed. Run the same command again first.")


def dataset_of(run: Run, named: str | None) -> HubDataset:
    """The revision is the one that the model was asked from. Where none is on record, it is the Hub's newest."""
    source, revision = run.location.resolved() if run.location else "", run.revision
    if source and (manifest := read_manifest(Path(source))):
        source, revision = (manifest.source, manifest.revision) if manifest.kind == "benchmark" else ("", None)
    if named and named != source:
        source, _, revision = named.partition("@")
    if not is_hub_id(source):
        raise InputError("The references are no dataset on the Hub. Name theirs with --dataset USER/NAME[@REVISION].")
    with explaining_hub_errors(source):
        return HubDataset(source, revision or hub_revision(source), run.location.split if run.location else None)


def results_file(report: Report, dataset: HubDataset) -> tuple[str, str]:
    """Return the file's path in the repository, and its text. Each metric is one task."""
    if not hasattr(huggingface_hub, "EvalResultEntry"):
        raise InputError("Publishing needs a newer huggingface_hub. Run: pip install --upgrade huggingface_hub")
    summary = report.summary
    about = [
        f"{summary['questions']:,} questions" + (f" of the {dataset.split} split." if dataset.split else "."),
        *(note for note in summary["notes"] if note != TOPICS_NOTE),
        f"Scored by crystal-bench, with the signature {summary['signature']}",
    ]
    entries = [
        huggingface_hub.EvalResultEntry(
            dataset.id, metric.key, round(report.metrics[metric.key], 6), dataset.revision, notes=" ".join(about)
        )
        for metric in wording.shown_metrics(summary)
    ]
    text = yaml.safe_dump(huggingface_hub.eval_result_entries_to_yaml(entries), sort_keys=False, width=10_000)
    return f".eval_results/{dataset.id.partition('/')[2].lower()}.yaml", text


def propose(repository: str, path: str, text: str) -> str:
    """Open a pull request, and return its address."""
    with explaining_hub_errors(repository):
        commit = huggingface_hub.HfApi().upload_file(
            path_or_fileobj=text.encode(),
            path_in_repo=path,
            repo_id=repository,
            create_pr=True,
            commit_message="Add evaluation results from crystal-bench",
        )
    return str(commit.pr_url or commit.commit_url)


def check_repository_name(repository: str) -> None:
    if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", repository):
        raise InputError(f"{repository!r} is not a model's repository, such as user/name.")
