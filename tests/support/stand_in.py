"""A generated stand-in for the gated dataset, with its columns and its quirks."""

import io

import datasets
import pyarrow
import pyarrow.parquet

from crystal_bench.datasets.sample import sample_question

TEXT = datasets.Value("string")
FEATURES = datasets.Features(
    image=datasets.Image(),
    question=TEXT,
    answer=TEXT,
    reference_steps=datasets.List(TEXT),
    choices=datasets.List(TEXT),
    options=datasets.List(TEXT),
    source=TEXT,
    unannounced=datasets.Value("int64"),
)


def drawn(question, position):
    buffer = io.BytesIO()
    question.draw().save(buffer, "PNG")
    return buffer.getvalue()


def stand_in_row(position, source, picture=drawn):
    question = sample_question(position)
    choices = list(question.choices)
    inline = "".join(f"\n{letter}. {choice}" for letter, choice in zip("ABCDE", choices, strict=False))
    return {
        "image": {"bytes": picture(question, position), "path": f"{position}.png"},
        "question": question.text + (inline if source == "realwordqa" else ""),
        "answer": question.answer,
        "reference_steps": [step for step, _ in question.steps],
        "choices": choices if source in ("scienceqa", "mmvp") else None,
        "options": choices if source == "mathvision" else [],
        "source": source,
        "unannounced": position,
    }


def write_stand_in(folder, splits, picture=drawn, rows_in_a_shard=4):
    """`splits` gives each split's number of rows by source."""
    (folder / "data").mkdir(parents=True)
    for split, counts in splits.items():
        sources = [source for source, count in counts.items() for _ in range(count)]
        starts = range(0, len(sources), rows_in_a_shard)
        for shard, start in enumerate(starts):
            positions = range(start, min(start + rows_in_a_shard, len(sources)))
            rows = [stand_in_row(position, sources[position], picture) for position in positions]
            path = folder / "data" / f"{split}-{shard:05}-of-{len(starts):05}.parquet"
            pyarrow.parquet.write_table(
                pyarrow.Table.from_pylist(rows, FEATURES.arrow_schema), path, row_group_size=100
            )
    return folder
