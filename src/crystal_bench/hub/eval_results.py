"""Propose a run's scores to a model's repository, in the form that the Hub shows."""

from pathlib import Path
from typing import Any, NamedTuple

import huggingface_hub
import yaml
from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError
from huggingface_hub.repocard_data import eval_results_to_model_index

from crystal_bench.datasets.card import CARD, read_manifest
from crystal_bench.datasets.location import explaining_hub_errors, hub_revision, is_hub_id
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


def registered_tasks(dataset: HubDataset) -> set[str]:
    """The Hub shows evaluation results only for the tasks that a benchmark names in its `eval.yaml`."""
    with explaining_hub_errors(dataset.id):
        try:
            path = huggingface_hub.hf_hub_download(dataset.id, "eval.yaml", repo_type="dataset")
        except EntryNotFoundError as error:
            # That type also covers a Hub that cannot be reached.
            if isinstance(error, LocalEntryNotFoundError):
                raise ConnectionError(error.__cause__ or error) from error
            return set()
    try:
        return {task["id"] for task in yaml.safe_load(Path(path).read_text("utf-8"))["tasks"]}
    except (yaml.YAMLError, KeyError, TypeError) as error:
        raise InputError(f"{dataset.id} has an eval.yaml whose tasks cannot be read ({error}).") from error


def proposals(report: Report, dataset: HubDataset, tasks: set[str], repository: str) -> dict[str, Any]:
    """Return the YAML for each file. A metric that is no registered task goes to the card's `model-index`."""
    summary = report.summary
    about = [
        f"{summary['questions']:,} questions" + (f" of the {dataset.split} split." if dataset.split else "."),
        *(note for note in summary["notes"] if note != TOPICS_NOTE),
        f"Scored by crystal-bench, with the signature {summary['signature']}",
    ]
    notes, name = " ".join(about), dataset.id.partition("/")[2]
    values = {metric: round(report.metrics[metric.key], 6) for metric in wording.shown_metrics(summary)}
    files: dict[str, Any] = {}
    if registered := [metric for metric in values if metric.key in tasks]:
        if not hasattr(huggingface_hub, "EvalResultEntry"):
            raise InputError("Publishing needs a newer huggingface_hub. Run: pip install --upgrade huggingface_hub")
        entries = [
            huggingface_hub.EvalResultEntry(dataset.id, metric.key, values[metric], dataset.revision, notes=notes)
            for metric in registered
        ]
        files[f".eval_results/{name.lower()}.yaml"] = huggingface_hub.eval_result_entries_to_yaml(entries)
    results = [
        huggingface_hub.EvalResult(
            task_type="visual-question-answering",
            dataset_type=dataset.id,
            dataset_name=name,
            dataset_split=dataset.split,
            dataset_revision=dataset.revision,
            metric_type=metric.key,
            metric_name=metric.label,
            metric_value=value,
            metric_args={"notes": notes},
        )
        for metric, value in values.items()
        if metric not in registered
    ]
    if results:
        files[CARD] = {"model-index": eval_results_to_model_index(repository.partition("/")[2], results)}
    return files


def as_yaml(content: Any) -> str:
    return yaml.safe_dump(content, sort_keys=False, width=10_000)


def propose(repository: str, path: str, content: Any) -> str:
    """Open a pull request, and return its address. All else in the model's card stays."""
    request: dict[str, Any] = {"create_pr": True, "commit_message": "Add evaluation results from crystal-bench"}
    with explaining_hub_errors(repository):
        if path != CARD:
            text = as_yaml(content).encode()
            commit: Any = huggingface_hub.upload_file(
                path_or_fileobj=text, path_in_repo=path, repo_id=repository, **request
            )
            return str(commit.pr_url)
        # Without a name, the results join those that the card has, under whichever name that is.
        nameless = {"model-index": [{"results": content["model-index"][0]["results"]}]}
        try:
            commit = huggingface_hub.metadata_update(repository, nameless, overwrite=True, **request)
        except ValueError as error:
            raise InputError(f"The card of {repository} cannot take the results: {error}") from error
        return str(commit.pr_url)
