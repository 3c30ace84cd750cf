"""Give a dataset's rows the form that TRL trains on."""

from typing import Any

from crystal_bench.data.images import image_bytes, open_rgb
from crystal_bench.errors import InputError
from crystal_bench.prompt import build_prompt
from crystal_bench.scoring.inputs import reference_choices


def with_prompts(dataset: Any) -> Any:
    """Add a `prompt` column with the prompt that `crystal run` uses, unless there is one, and serve images as RGB."""
    import datasets

    if not isinstance(dataset, datasets.Dataset):
        raise InputError(f"Training needs one split as a datasets.Dataset, not a {type(dataset).__name__}.")
    if "prompt" not in dataset.column_names:
        if "question" not in dataset.column_names:
            raise InputError(f"The dataset needs a 'question' or 'prompt' column. It has {dataset.column_names}.")
        rows = dataset.select_columns(
            [name for name in ("question", "choices", "options") if name in dataset.column_names]
        )
        texts = (
            build_prompt(row["question"], reference_choices(row.get("choices"), row.get("options")))
            for row in rows.with_format(None)
        )
        dataset = dataset.add_column("prompt", [[{"role": "user", "content": text}] for text in texts])
    if "image" not in dataset.column_names or dataset.format["type"] == "custom":
        return dataset
    without = sum(batch["image"].null_count for batch in dataset.select_columns("image").with_format("arrow").iter(256))
    if without == len(dataset):
        return dataset.remove_columns("image")
    if without:
        raise InputError(
            f"{without:,} of {len(dataset):,} rows have no image, and TRL cannot mix the two kinds. Filter them out."
        )
    return dataset.cast_column("image", datasets.Image(decode=False)).with_transform(_decode_images)


def _decode_images(batch: dict[str, list[Any]]) -> dict[str, list[Any]]:
    if "image" in batch:
        batch["image"] = [open_rgb(image_bytes(cell) or b"") for cell in batch["image"]]
    return batch
