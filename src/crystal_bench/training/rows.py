"""Give a dataset's rows the form that TRL trains on, and keep test and validation rows out of training."""

from collections.abc import Mapping
from functools import partial
from random import Random
from typing import Any

from crystal_bench.datasets.benchmark import SAMPLE_SEEDS, sample_dataset_rows
from crystal_bench.datasets.sample import SAMPLE_SIZE
from crystal_bench.datasets.schema import Layout
from crystal_bench.errors import InputError
from crystal_bench.images import open_rgb, pages, read_pictures, within_pixels
from crystal_bench.prompt import build_prompt, with_pictures_named
from crystal_bench.scoring.inputs.columns import Columns, option_letter
from crystal_bench.scoring.inputs.questions import read_question
from crystal_bench.scoring.inputs.rows import is_picture_column, picture_cells
from crystal_bench.training.batch import named_columns


def practice_rows(count: int = SAMPLE_SIZE) -> Any:
    """Charts and shapes that the project draws itself, as a Dataset to try training on. They are not CRYSTAL's."""
    import datasets

    return datasets.Dataset.from_list(list(sample_dataset_rows(count, SAMPLE_SEEDS["train"])), Layout().features())


def with_prompts(dataset: Any, *, max_pixels: int | None = None, columns: Mapping[str, str] | None = None) -> Any:
    """Add a `prompt` column with the prompt that `crystal run` uses, unless there is one, and serve images as RGB.

    `max_pixels` shrinks larger pictures. A processor's own limit is not enough with vLLM, which never learns of it.
    `columns` gives the dataset's own names for our fields, as for the rewards.
    """
    import datasets

    if not isinstance(dataset, datasets.Dataset):
        raise InputError(f"Training needs one split as a datasets.Dataset, not a {type(dataset).__name__}.")
    if "prompt" not in dataset.column_names:
        dataset = dataset.add_column("prompt", _prompts(dataset, named_columns(columns)))
    elif _has_picture_marks(prompts := list(dataset.select_columns("prompt").with_format(None)["prompt"])):
        named = [[one | {"content": with_pictures_named(one["content"])} for one in prompt] for prompt in prompts]
        dataset = dataset.remove_columns("prompt").add_column("prompt", named)
    return _with_rgb_pictures(dataset, max_pixels)


def _with_rgb_pictures(dataset: Any, max_pixels: int | None) -> Any:
    import datasets

    columns = list(filter(is_picture_column, dataset.column_names))
    if columns and max_pixels and dataset.format["type"] == "custom":
        raise InputError("The rows have a transform of their own, so max_pixels cannot apply. Shrink pictures in it.")
    if not columns or dataset.format["type"] == "custom":
        return dataset
    batches = dataset.select_columns(columns).with_format("arrow").iter(64)
    without = sum(not picture_cells(row) for batch in batches for row in batch.to_pylist())
    if without == len(dataset):
        return dataset.remove_columns(columns)
    if without:
        raise InputError(
            f"{without:,} of {len(dataset):,} rows have no image, and TRL cannot mix the two kinds. Filter them out."
        )
    for column in columns:
        undecoded = datasets.Image(decode=False)
        is_list = isinstance(dataset.features[column], datasets.List)
        dataset = dataset.cast_column(column, datasets.List(undecoded) if is_list else undecoded)
    return dataset.with_transform(partial(_decode_image if columns == ["image"] else _decode_images, max_pixels))


def _has_picture_marks(prompts: list[Any]) -> bool:
    """In chat messages, TRL places the pictures itself. A prompt that is plain text needs its marks."""
    texts = [one.get("content") for prompt in prompts if isinstance(prompt, list) for one in prompt]
    return all(isinstance(text, str) for text in texts) and any(with_pictures_named(text) != text for text in texts)


def _prompts(dataset: Any, named: Columns) -> list[list[dict[str, str]]]:
    found = named.find(dataset.column_names)
    if not found.keys() >= {"question", *named.named_by_user}:
        raise InputError(
            f"The dataset needs a 'question' or 'prompt' column, and those that `columns` names. It has "
            f"{dataset.column_names}."
        )
    shown = {field: found[field] for field in ("question", "context", "choices", "options", "answer") if field in found}
    shown |= {name: name for name in dataset.column_names if option_letter(name) and name not in shown.values()}
    rows = dataset.select_columns(list(set(shown.values()))).with_format(None)
    questions = (read_question({field: row[name] for field, name in shown.items()}, "") for row in rows)
    return [[{"role": "user", "content": build_prompt(question.text, question.choices)}] for question in questions]


def _decode_image(max_pixels: int | None, batch: dict[str, list[Any]]) -> dict[str, list[Any]]:
    if "image" in batch:
        batch["image"] = [within_pixels(open_rgb(read_pictures([cell])[0]), max_pixels) for cell in batch["image"]]
    return batch


def _decode_images(max_pixels: int | None, batch: dict[str, list[Any]]) -> dict[str, list[Any]]:
    """TRL takes several pictures from `images` alone."""
    columns = {name: batch.pop(name) for name in list(batch) if is_picture_column(name)}
    if columns:
        rows = (dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True))
        batch["images"] = [
            [within_pixels(open_rgb(page), max_pixels) for page in pages(read_pictures(picture_cells(row)))]
            for row in rows
        ]
    return batch


def check_split(split: str, allow_test_split: bool) -> None:
    if "test" in split.lower() and not allow_test_split:
        raise InputError(
            f"Training on the {split!r} split would spoil every score on it. "
            "Use the train split, or pass --allow-test-split if you mean it."
        )


def validation_positions(rows: int, wanted: int, setting: str) -> set[int]:
    """The slice has its own fixed seed, so runs with different seeds validate on the same rows."""
    if wanted >= rows:
        raise InputError(f"{setting} is {wanted}, and the split has only {rows} rows. Lower it.")
    return set(Random(0).sample(range(rows), wanted))
