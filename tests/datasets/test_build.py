import importlib
import json
from dataclasses import replace
from pathlib import Path

import datasets
import numpy as np
import pytest
from PIL import Image
from support.commands import BIN, ROOT, run_process, run_python, write_jsonl
from support.stand_in import write_stand_in

from crystal_bench.datasets import user_questions
from crystal_bench.datasets.benchmark import sample_dataset_rows
from crystal_bench.datasets.location import Location
from crystal_bench.datasets.references import load_references
from crystal_bench.datasets.sample import sample_rows
from crystal_bench.datasets.schema import Layout
from crystal_bench.datasets.writer import Origin, write_dataset

SPLITS = {"test": {"realwordqa": 6, "mathvision": 1, "scienceqa": 6}, "train": {"textvqa": 3}}
COLUMNS = ["id", "image", "question", "choices", "answer", "reference_steps", "source", "difficulty", "complexity"]


def test_the_two_literal_calls_work_without_importing_the_package(crystal, tmp_path):
    assert "not the CRYSTAL benchmark" in crystal("setup", "--sample", "--rows", 6).out
    code = """
import evaluate, json
from datasets import load_dataset
rows = load_dataset("crystal")["test"]
assert next(iter(load_dataset("crystal", streaming=True)["test"]))["image"].size == rows[0]["image"].size
print(json.dumps(evaluate.load("crystal").compute(predictions=rows["reference_steps"], references=rows)))
"""
    summary = json.loads(run_python(code, HF_HUB_OFFLINE="1", HF_EVALUATE_OFFLINE="1").out)
    assert (summary["samples"], summary["match_f1"]) == (6, 1)
    assert "built-in sample" in summary["notes"][0]
    assert "This is not the CRYSTAL benchmark" in (tmp_path / "crystal" / "README.md").read_text()


def test_a_rebuilt_folder_returns_the_new_rows(crystal, tmp_path):
    for rows in (3, 5):
        crystal("setup", "--sample", "--rows", rows)
        assert [len(datasets.load_dataset("crystal", name)["test"]) for name in ("default", "text")] == [rows, rows]
    assert len(list(tmp_path.glob("crystal/data/*"))) == 2


def test_an_interrupted_build_leaves_the_earlier_folder_whole(crystal, tmp_path):
    def interrupted():
        yield from sample_dataset_rows(120, seed=5)
        raise KeyboardInterrupt

    crystal("setup", "--sample", "--rows", 3)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*") if path.is_file()}
    with pytest.raises(KeyboardInterrupt):
        write_dataset({"test": interrupted()}, tmp_path / "crystal", Origin("sample", "test"), Layout())
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*") if path.is_file()} == before


def test_a_strangers_folder_is_not_replaced(crystal, tmp_path):
    (tmp_path / "crystal").mkdir()
    (tmp_path / "crystal" / "README.md").write_text("mine")
    assert "not a dataset that crystal built" in crystal("setup", "--sample").err


@pytest.mark.parametrize("saved_to_disk", [False, True])
def test_the_benchmark_from_a_local_copy(crystal, tmp_path, saved_to_disk):
    copy = write_stand_in(tmp_path / "copy", SPLITS)
    if saved_to_disk:
        datasets.load_dataset(str(copy)).save_to_disk(copy := tmp_path / "saved")
    assert "has 13 rows, and the paper's has 6,372" in crystal("setup", "--source", copy).err
    assert "holds the benchmark" in crystal("setup", "--sample").err
    test = datasets.load_dataset("crystal")["test"]
    assert test.column_names == COLUMNS
    assert list(test["id"]) == [str(position) for position in range(13)]
    assert [bool(test[position]["choices"]) for position in (0, 6, 12)] == [False, True, True]
    assert test[0]["image"].size == (448, 320)
    assert list(datasets.load_dataset("crystal", "mathvision")["test"]["id"]) == ["6"]
    assert "image" not in datasets.load_dataset("crystal", "text")["train"].column_names
    assert "CC BY-NC-SA 4.0" in (tmp_path / "crystal" / "README.md").read_text()
    # The built benchmark has the card's columns alone.
    assert load_references(Location()) == [replace(row, groups={}) for row in load_references(Location(str(copy)))]


def test_the_builder_class_gives_the_same_rows(crystal, tmp_path, monkeypatch):
    copy = write_stand_in(tmp_path / "copy", SPLITS)
    crystal("setup", "--source", copy)
    monkeypatch.syspath_prepend(ROOT)
    builder = importlib.import_module("dataset_builder.build").Crystal(data_dir=str(copy))
    builder.download_and_prepare()
    assert builder.as_dataset("test").to_list() == datasets.load_dataset("crystal")["test"].to_list()


def test_a_missing_upstream_column_is_named(crystal, tmp_path):
    datasets.load_dataset(str(write_stand_in(tmp_path / "copy", SPLITS))).remove_columns("answer").save_to_disk("saved")
    assert "no 'answer' column" in crystal("setup", "--source", "saved").err


def test_own_pictures_become_upright_rgb(crystal, tmp_path):
    red = Image.new("RGB", (8, 4), "red")
    turned = Image.Exif()
    turned[0x0112] = 6
    (tmp_path / "pictures").mkdir()
    red.convert("CMYK").save("pictures/cmyk.jpg")
    red.convert("P").save("pictures/palette.png")
    red.save("pictures/turned.jpg", exif=turned)
    Image.fromarray(np.full((4, 8), 32_896, np.uint16)).save("pictures/deep.png")
    Image.new("RGBA", (8, 4)).save("pictures/clear.png")
    names = ["cmyk.jpg", "palette.png", "turned.jpg", "deep.png", "clear.png", None]
    write_jsonl("own.jsonl", [row | {"image": name} for row, name in zip(sample_rows(6), names, strict=True)])
    assert crystal("dataset", "build", "own.jsonl", "--images", "pictures", "--out", "own").code == 0
    *images, nothing = datasets.load_dataset("own")["test"]["image"]
    assert nothing is None
    assert [image.size for image in images] == [(8, 4), (8, 4), (4, 8), (8, 4), (8, 4)]
    expected = [(255, 0, 0)] * 3 + [(128, 128, 128), (255, 255, 255)]
    assert np.array([image.getpixel((1, 1)) for image in images]) == pytest.approx(np.array(expected), abs=3)
    assert load_references(Location("own")) == load_references(Location("own.jsonl"))


def test_check_lists_every_bad_row_and_build_writes_nothing(crystal, tmp_path):
    (tmp_path / "fake.png").write_text("no picture")
    faults = [
        {},
        {"id": 0},
        {"reference_steps": [], "answer": ""},
        {"image": "fake.png"},
        {"image": "gone.png"},
        {"answer": "up"},
    ]
    write_jsonl("own.jsonl", [row | fault for row, fault in zip(sample_rows(6), faults, strict=True)])
    outcome = crystal("dataset", "check", "own.jsonl")
    assert outcome.code == 2
    problems = [line.split(": ", 2)[1:] for line in outcome.out.splitlines() if line.startswith("own.jsonl")]
    expected = ["duplicate id", "no answer", "no picture", "cannot be read", "none of its choices"]
    assert [place for place, _ in problems] == [f"line {number}" for number in (2, 3, 4, 5, 6)]
    assert all(part in problem for part, (_, problem) in zip(expected, problems, strict=True))
    assert crystal("dataset", "build", "own.jsonl", "--out", "own").code == 2
    assert not (tmp_path / "own").exists()


def test_building_one_split_keeps_the_others(crystal):
    crystal(
        "dataset",
        "build",
        write_jsonl("a.jsonl", [row | {"review": "person"} for row in sample_rows(2)]),
        "--out",
        "own",
    )
    before = datasets.load_dataset("own")["test"].to_list()
    assert (
        crystal("dataset", "build", write_jsonl("b.jsonl", sample_rows(3)), "--out", "own", "--split", "train").code
        == 0
    )
    after = datasets.load_dataset("own")
    assert (after["test"].to_list(), len(after["train"])) == (before, 3)


def test_a_second_build_is_refused_while_the_first_reads_the_splits_that_it_keeps(crystal, monkeypatch):
    write_jsonl("q.jsonl", [{"question": "How many?", "answer": "1", "reference_steps": ["There is one."]}])
    build, read, rivals = ("dataset", "build", "q.jsonl", "--out", "ours"), user_questions.read_manifest, []

    def read_while_another_builds(folder):
        manifest = read(folder)
        rivals.append(run_process(BIN / "crystal", *build, "--split", "train"))
        return manifest

    monkeypatch.setattr(user_questions, "read_manifest", read_while_another_builds)
    assert crystal(*build).code == 0
    assert (rivals[0].code, "Another process is building" in rivals[0].err) == (2, True)


def test_another_folder_never_gets_the_rows_of_an_earlier_build(crystal, monkeypatch):
    crystal("setup", "--sample", "--rows", 2)
    assert len(datasets.load_dataset("crystal")["test"]) == 2
    crystal("setup", "--sample", "--rows", 3)
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    with pytest.raises((ConnectionError, FileNotFoundError)):
        datasets.load_dataset("crystal")


def test_setup_says_how_to_get_training_rows_when_there_are_none(crystal, tmp_path):
    outcome = crystal("setup", "--source", write_stand_in(tmp_path / "copy", {"test": {"plotqa": 2}}))
    assert (outcome.code, "dataset import scienceqa --split train" in outcome.err) == (0, True)
