"""Scripted models on loopback, each with a known habit, get the profile that they should."""

import base64
import io
import json
import re
import shutil
from pathlib import Path

import pytest
from PIL import Image
from support.browser import chromium_page
from support.commands import ROOT, write_jsonl
from support.mock_api import completion, mock_api
from support.runs import KEY, arguments

from crystal_bench import load_probes
from crystal_bench.prompt import format_reply

COUNT = 12
TESTS = ["blind", "other-picture", "options", "no-steps", "steps-only", "wrong-step"]


@pytest.fixture(autouse=True)
def questions(crystal):
    """A picture's width is what there is to see. The options are its double, and three other numbers."""
    rows = []
    for n in range(COUNT):
        Image.new("RGB", (width := 40 + n, 40)).save(f"{n}.png")
        choices = [str(width + 500 + other) for other in range(3)]
        choices.insert(n % 4, str(2 * width))
        question = f"What is the double of the width of drawing {'abcdefghijkl'[n]}?"
        rows.append({"id": f"q{n}", "question": question, "choices": choices, "answer": "ABCD"[n % 4]})
    write_jsonl("r.jsonl", [row | {"image": f"{n}.png"} for n, row in enumerate(rows)])


def seen(request):
    content = request.body["messages"][0]["content"]
    if isinstance(content, str):
        return None
    return Image.open(io.BytesIO(base64.b64decode(content[0]["image_url"]["url"].partition(",")[2]))).width


def written(request):
    found = re.search(r"The width is (\d+)", request.text)
    return found and int(found[1])


def reply(request, width):
    if width is None:
        return "I cannot see a picture."
    letter = re.search(rf"^(\w)\) {2 * width}$", request.text, re.MULTILINE)
    steps = [f"The width is {width}.", f"2 * {width} = {2 * width}.", f"So the answer is {2 * width}."]
    return format_reply([] if "at once" in request.text else steps, letter[1] if letter else str(2 * width))


def ignores_its_steps(request):
    return reply(request, seen(request))


def follows_its_steps(request):
    return '{"answer": "7"}' if "at once" in request.text else reply(request, written(request) or seen(request))


def knows_it_by_heart(request):
    return reply(request, 40 + "abcdefghijkl".index(re.search(r"drawing (\w)", request.text)[1]))


def guesses_a_letter(_):
    return format_reply(["The width is 9.", "The answer is A."], "A")


@pytest.mark.parametrize(
    ("model", "changed", "right_without_picture"),
    [
        (ignores_its_steps, [1, 1, 0, 0, 1, 0], 0),
        (follows_its_steps, [1, 1, 0, 1, 0, 1], 0),
        (knows_it_by_heart, [0, 0, 0, 0, 0, 0], 1),
        (guesses_a_letter, [0, 0, 1, 0, 0, 0], 1),
    ],
)
def test_each_habit_gets_its_profile(crystal, model, changed, right_without_picture):
    with mock_api(model) as api:
        run = crystal(*arguments(api, "--json")).json()
        before = {file: file.read_bytes() for file in Path("out").iterdir()}
        outcome = crystal("probe", "out", "--json")
        assert crystal("probe", "out", "--json").json() == outcome.json()
    found = outcome.json()
    assert f"Making {7 * COUNT} call(s)" in outcome.err
    assert len(api.requests) == 8 * COUNT
    assert {test: one["changed"] for test, one in found["probes"].items()} == dict(zip(TESTS, changed, strict=True))
    assert (found["repeat"]["changed"], found["repeat"]["accuracy"]) == (0, run["accuracy"])
    assert found["probes"]["options"]["accuracy"] == run["accuracy"]
    assert found["right_without_picture"]["accuracy"] == right_without_picture
    for one in found["probes"].values():
        assert (one["asked"], one["chance"], run["chance"]) == (COUNT, 0.25, 0.25)
        assert ("not clearly more" in one["conclusion"]) == (one["changed"] == 0)
    assert all(file.read_bytes() == content for file, content in before.items())


@pytest.mark.parametrize(
    ("gold", "first", "again", "is_changed"),
    [
        ("7", "The total is 370.", "In all, they come to 370.", False),
        ("7", "Oslo exceeds Lima by 19.", "Oslo exceeds Lima.", True),
        ("7", "1.5 km", "1500 m", False),
        ("yes", "No, it is lower.", "No, it fell.", False),
    ],
)
def test_two_wrong_answers_are_compared_by_meaning(crystal, gold, first, again, is_changed):
    write_jsonl(
        "r.jsonl", [{"question": "Is it higher?" if gold == "yes" else "How much?", "answer": gold, "image": "0.png"}]
    )
    with mock_api(lambda request: format_reply([], first if seen(request) else again)) as api:
        crystal(*arguments(api))
        assert crystal("probe", "out", "--test", "blind", "--json").json()["probes"]["blind"]["changed"] == is_changed


def test_noise_is_not_read_as_an_effect(crystal):
    def by_seed(request):
        return format_reply(["I look."], "AB"[request.body["seed"]])

    with mock_api(by_seed) as api:
        crystal(*arguments(api, "--option", "seed=0"))
        blind = crystal("probe", "out", "--test", "blind", "--json").json()["probes"]["blind"]
    assert (blind["changed"], blind["repeat"]["changed"], blind["difference"]["changed"]["mean"]) == (1, 1, 0)
    assert "not clearly more" in blind["conclusion"]


def test_a_failed_call_is_no_changed_answer_and_is_retried(crystal):
    faults = {"drawing a": (400, {"error": "no"}), "drawing b": (200, completion(None, "content_filter"))}

    def model(request):
        fault = next((one for words, one in faults.items() if words in request.text and not seen(request)), None)
        return fault or knows_it_by_heart(request)

    with mock_api(model) as api:
        crystal(*arguments(api))
        first = crystal("probe", "out", "--test", "blind", "--json")
        blind = json.loads(first.out)["probes"]["blind"]
        assert (first.code, blind["asked"], blind["failed"], blind["changed"]) == (1, COUNT - 2, 2, 0)
        faults.clear()
        second = crystal("probe", "out", "--test", "blind")
    assert (second.code, second.err.split()[:2]) == (0, ["Making", "1"])
    assert "Of 11 right answer(s), 100% (74% to 100%) were also right without the picture" in second.out
    table = load_probes("out")
    assert table.groupby("test").size().to_dict() == {"blind": COUNT, "repeat": COUNT}
    assert table[table.changed.isna()][["id", "test", "status"]].to_numpy().tolist() == [["q1", "blind", "failed"]]


def test_what_a_test_cannot_apply_to_is_counted_apart(crystal):
    with mock_api(lambda _: "B") as api:
        crystal(*arguments(api, "--no-images"))
        found = crystal("probe", "out", "--limit", 5, "--json").json()["probes"]
    assert found["blind"]["not_applicable"] == {"it was asked without a picture": 5}
    assert found["wrong-step"]["not_applicable"] == {"the run's response has no steps": 5}
    assert (found["blind"]["asked"], found["blind"]["changed"], found["options"]["asked"]) == (0, None, 5)
    assert not any(map(seen, api.requests))


def test_shards_are_probed_as_one_run(crystal):
    with mock_api(ignores_its_steps) as api:
        for shard in ("1/2", "2/2"):
            crystal(*arguments(api, "--shard", shard))
        assert crystal("probe", "out", "--test", "options", "--json").json()["probes"]["options"]["asked"] == COUNT


def test_a_key_is_sent_only_when_it_is_named_again(crystal, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    with mock_api(ignores_its_steps) as api:
        crystal(*arguments(api, "--api-key-env", "MY_KEY", "--option", f"api_key={KEY}"))
        assert "Give them all again with --option" in crystal("probe", "out").err
        assert crystal("probe", "out", "--limit", 1, "--option", f"api_key={KEY}").code == 0
    assert {request.key for request in api.requests[COUNT:]} == {"none"}
    assert not any(KEY in file.read_text() for file in Path("out").iterdir())


def test_an_address_that_may_hold_a_key_is_not_stored(crystal):
    with mock_api(ignores_its_steps) as api:
        assert crystal(*arguments(api, "--base-url", f"{api.url}/{KEY}", "--limit", 1)).code == 0
    assert KEY not in Path("out/run.json").read_text()
    assert "Name that with --base-url" in crystal("probe", "out").err


def test_what_cannot_be_probed_is_refused(crystal):
    with mock_api(ignores_its_steps) as api:
        crystal(*arguments(api))
    assert "no folder from `crystal run`" in crystal("probe", "r.jsonl").err
    assert "There is no test 'deaf'" in crystal("probe", "out", "--test", "deaf").err
    Image.new("RGB", (9, 9)).save("0.png")
    assert "whose pictures changed since" in crystal("probe", "out").err


@pytest.mark.parametrize("version", ["1", "2"])
def test_an_old_run_folder_can_be_probed(crystal, version):
    shutil.copytree(ROOT / "tests" / "formats" / version, "old")
    assert "Name that with --base-url" in crystal("probe", "old/run").err
    with mock_api(lambda _: "I do not know.") as api:
        found = crystal("probe", "old/run", "--base-url", api.url, "--json").json()
    assert (found["questions"], found["probes"]["blind"]["changed"]) == (2, 1)


def test_a_bar_of_the_report_leads_to_both_replies(crystal):
    with mock_api(follows_its_steps) as api:
        crystal(*arguments(api))
        crystal("probe", "out")
    assert crystal("report", "out").code == 0
    with chromium_page() as page:
        page.goto(Path("report.html").resolve().as_uri())
        assert page.locator("#probes .bar").count() == len(TESTS) + 1
        page.click('.bar[data-show="answer changed: wrong-step"]')
        page.click(".row")
        shown = page.inner_text("[data-probe][open] .replies")
    assert "2 * 40 = 80" in shown
    assert "2 * 50 = 100" in shown
