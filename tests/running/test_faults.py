"""The ways in which real providers fail, each against a server on loopback."""

import base64
import io
import json
import signal
import subprocess
import threading
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from random import Random

import numpy as np
import pytest
from PIL import ExifTags, Image
from support.commands import BIN, read_jsonl, write_jsonl
from support.mock_api import completion, mock_api
from support.runs import KEY, REPLY, STEPS, arguments, number, rows, saved
from support.servers import wait_until

from crystal_bench.running.models.asking import FAILURES_IN_A_ROW
from crystal_bench.running.models.backoff import retry_after


def error(status, message, **headers):
    return status, {"error": {"message": message}}, headers


def stored_text(folder="out"):
    return "".join(path.read_text() for path in Path(folder).rglob("*.json*"))


def trickle(handler):
    """Keep-alive spaces, and never a body."""
    handler.send_response(200)
    handler.send_header("Content-Length", 10**6)
    handler.end_headers()
    with suppress(OSError):
        for _ in range(2_000):
            handler.wfile.write(b" ")
            time.sleep(0.05)


@pytest.mark.parametrize("bad", [range(120), range(90, 210)], ids=["first", "middle"])
def test_every_answerable_question_is_reached_past_a_stretch_of_bad_rows(run, bad):
    write_jsonl("r.jsonl", rows(300))
    with mock_api(lambda request: error(400, "image too large") if number(request) in bad else REPLY) as api:
        assert run(api).code == 1
        assert len(saved()) == 180
        assert run(api).code == 1
    assert sorted(map(number, api.requests[300:])) == list(bad)


@pytest.mark.parametrize(
    "fault",
    [
        error(403, "input was flagged"),
        error(400, "This model's maximum context length is 8192 tokens"),
        error(400, "The model could not read the image: file not found"),
        error(413, "too large"),
    ],
)
def test_one_rows_fault_stops_no_other_row(run, fault):
    with mock_api(lambda request: REPLY if number(request) else fault) as api:
        assert [run(api).code, run(api).code] == [1, 1]
    assert (len(saved()), len(api.requests)) == (11, 13)


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (error(400, "API key not valid. Please pass a valid API key."), "refused the key"),
        (error(400, "m is not a valid model ID"), "does not serve the model"),
        (error(402, "Pay first"), "credit"),
        (error(429, "insufficient_quota"), "credit"),
        (error(429, "daily limit", Retry_After=40_000), "40,000 s"),
    ],
)
def test_a_fatal_error_stops_at_the_first_call(run, fault, words):
    with mock_api(lambda _: fault) as api:
        outcome = run(api)
    assert (outcome.code, len(api.requests), words in outcome.err) == (2, 1, True)


@pytest.mark.parametrize(("status", "code"), [(400, 2), (503, 1)])
def test_a_fault_of_every_call_stops_early_in_any_words(run, status, code):
    write_jsonl("r.jsonl", rows(300))
    with mock_api(lambda _: error(status, "nein")) as api:
        outcome = run(api, "--retries", 0)
    assert (outcome.code, "nein" in outcome.err) == (code, True)
    assert len(api.requests) <= FAILURES_IN_A_ROW + 9


def test_all_workers_wait_as_long_as_the_server_asks(run):
    arrivals, all_sent = [], threading.Barrier(4)

    def respond(_):
        arrivals.append(time.monotonic())
        if not 2 <= len(arrivals) <= 5:
            return REPLY
        if all_sent.wait(30) == 0:
            return error(429, "slow down", Retry_After=2)
        time.sleep(1)
        return REPLY

    with mock_api(respond) as api:
        outcome = run(api, "--concurrency", 4)
    assert (outcome.code, "all calls wait for 2 s" in outcome.err) == (0, True)
    assert arrivals[5] - arrivals[4] >= 2


def test_a_wait_may_be_given_as_a_date():
    assert retry_after({"retry-after": "Wed, 21 Oct 2015 07:28:00 GMT"}) == 0
    assert retry_after({"retry-after": "soon"}) is None


def test_refusals_are_final_and_empty_or_aborted_replies_are_not(run):
    replies = [
        (200, {"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]}),
        (400, {"error": {"code": "content_filter"}}),
        (200, completion("")),
        (200, completion("The bar", "abort")),
    ]
    with mock_api(lambda request: replies[number(request)] if number(request) < len(replies) else REPLY) as api:
        assert json.loads(run(api, "--retries", 0, "--json").out)["statuses"] == {"ok": 8, "refused": 2, "failed": 2}
        replies.clear()
        assert run(api, "--json").json()["statuses"] == {"ok": 10, "refused": 2}
    assert sorted(map(number, api.requests[12:])) == [2, 3]


@pytest.mark.parametrize(
    "reply",
    [
        completion(None, reasoning_content=REPLY),
        completion(
            [
                {"type": "thinking", "thinking": [{"type": "text", "text": " ".join(STEPS)}]},
                {"type": "text", "text": "Answer: 7"},
            ]
        ),
        completion(REPLY) | {"usage": [1]},
        completion(REPLY) | {"usage": {"prompt_tokens": "many", "completion_tokens": {}}},
    ],
    ids=["all in the reasoning field", "thinking parts", "usage as a list", "usage without numbers"],
)
def test_a_reply_of_an_odd_shape_keeps_its_steps_and_answer(run, reply):
    with mock_api(lambda _: (200, reply)) as api:
        summaries = [run(api, "--json").json() for _ in range(2)]
    assert [(summary["accuracy"], summary["match_f1"]) for summary in summaries] == [(1, 1)] * 2


def test_a_reply_stays_as_given_when_the_key_is_a_word_in_it(run, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "reasoning")
    with mock_api(lambda _: REPLY) as api:
        run(api)
    assert read_jsonl("out/replies.jsonl")[0]["reply"] == completion(REPLY)


def test_no_key_is_stored_or_shown_in_any_spelling(run, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "first/half+SECRET")

    def echo(request):
        said = json.dumps({"error": f"{request.key} {request.body['api_key']}"}).replace("/", r"\/")
        return (400, said.encode()) if number(request) % 2 else REPLY

    with mock_api(echo) as api:
        shown = [run(api, "--option", f"api_key={key}") for key in ("old-SECRET", "new-SECRET")]
    assert [outcome.code for outcome in shown] == [1, 1]
    assert api.requests[-1].body["api_key"] == "new-SECRET"
    assert "SECRET" not in stored_text() + "".join(outcome.out + outcome.err for outcome in shown)


def test_keep_alive_spaces_do_not_defeat_the_timeout(run):
    with mock_api(lambda request: trickle if number(request) == 3 else REPLY) as api:
        outcome = run(api, "--timeout", 1, "--retries", 0)
    assert (outcome.code, "no whole reply came in 1 s" in outcome.err, len(saved())) == (1, True, 11)


def stalled_run(api, log):
    # A shell's background job ignores Ctrl-C, and its children would too.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    command = [BIN / "crystal", *arguments(api, "--concurrency", 4)]
    process = subprocess.Popen(command, stderr=log.open("w"))
    wait_until(lambda: len(api.requests) == 5, "four stalled calls", process)
    return process


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_starts_nothing_new_and_keeps_the_replies_under_way(run, tmp_path, sent):
    release, log = threading.Event(), tmp_path / "log"
    with mock_api(lambda request: (number(request) == 0 or release.wait(60)) and REPLY) as api:
        process = stalled_run(api, log)
        process.send_signal(sent)
        wait_until(lambda: "Stopping" in log.read_text(), "the message", process)
        release.set()
        assert process.wait(60) == 128 + sent
    assert (len(api.requests), len(saved())) == (5, 5)


def test_a_second_ctrl_c_ends_the_wait_for_a_stalled_server(run, tmp_path):
    log = tmp_path / "log"
    with mock_api(lambda request: trickle if number(request) else REPLY) as api:
        process = stalled_run(api, log)
        process.send_signal(signal.SIGINT)
        wait_until(lambda: "Stopping" in log.read_text(), "the message", process)
        process.send_signal(signal.SIGINT)
        assert (process.wait(60), len(api.requests), "Traceback" in log.read_text()) == (130, 5, False)


def test_a_shard_of_another_split_or_model_is_refused_before_any_call(run):
    with mock_api(lambda _: REPLY) as api:
        run(api, "--shard", "1/3")
        assert "shard-1-of-3, of another split" in run(api, "--shard", "1/2").err
        assert "temperature was 0.1, now 1" in run(api, "--shard", "2/3", "--temperature", 1).err
    assert (len(api.requests), [path.name for path in Path("out").iterdir()]) == (4, ["shard-1-of-3"])


def sent_picture(request):
    data = base64.b64decode(request.body["messages"][0]["content"][0]["image_url"]["url"].partition(",")[2])
    return Image.open(io.BytesIO(data)).size, len(data)


def test_a_phone_photo_is_bounded_unless_the_run_began_without_a_bound(run):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    noise = np.random.default_rng(0).integers(0, 256, (600, 800, 3), np.uint8)
    Image.fromarray(noise).resize((2400, 1800)).save("photo.jpg", exif=exif)
    write_jsonl("r.jsonl", [rows(1)[0] | {"image": "photo.jpg"}])
    with mock_api(lambda _: REPLY) as api:
        run(api)
        header = json.loads(Path("out/run.json").read_text())
        assert "max_image_edge was 2048, now 512" in run(api, "--max-image-edge", 512).err
        assert header["settings"].pop("max_image_edge") == 2048
        Path("out/run.json").write_text(json.dumps(header))
        assert run(api, "--samples", 2).code == 0
    (bounded, size), (unbounded, _) = map(sent_picture, api.requests)
    assert (bounded, unbounded, size < 3_500_000) == ((1536, 2048), (1800, 2400), True)


def test_data_on_another_drive_is_recorded_by_its_whole_path(run, crystal, monkeypatch):
    def across_drives(*_):
        raise ValueError("path is on mount 'D:', start on mount 'C:'")

    with mock_api(lambda _: REPLY) as api, monkeypatch.context() as windows:
        windows.setattr("crystal_bench.running.run_folder.os.path.relpath", across_drives)
        assert run(api).code == 0
    assert crystal("score", "out", "--json").json()["accuracy"] == 1


def test_escape_codes_reach_neither_the_terminal_nor_the_card(run, crystal):
    code = "\x1b]0;x\x07\x9b\u202e"
    write_jsonl(f"r{code}.jsonl", marked := [row | {"id": row["id"] + code, "source": f"s{code}"} for row in rows(3)])
    write_jsonl("r.jsonl", marked)
    with mock_api(lambda request: REPLY if number(request) else (400, code.encode())) as api:
        outcomes = [run(api)]
    write_jsonl(f"p{code}.jsonl", [{"id": row["id"], "response": REPLY} for row in marked])
    for layout in ("table", "markdown", "latex", "csv"):
        outcomes.append(crystal("compare", "out", f"p{code}.jsonl", "--references", "r.jsonl", "--format", layout))
    outcomes.append(crystal("dataset", "build", f"r{code}.jsonl", "--out", "built"))
    assert [outcome.code for outcome in outcomes] == [1, 0, 0, 0, 0, 0]
    shown = "".join(one.out + one.err for one in outcomes) + Path("built/README.md").read_text().split("---\n")[2]
    assert not set("\x1b\x07\x9b\u202e") & set(shown)


def test_every_fault_mixed_with_kills_loses_nothing_and_pays_nothing_twice(run):
    random, count = Random(18), 240
    write_jsonl("r.jsonl", rows(count))
    rejected, filtered = {*range(20, 70), *random.sample(range(count), 10)}, set(random.sample(range(count), 10))
    passing = [
        error(429, "slow down", Retry_After=0.02),
        error(500, KEY),
        (200, b'{"choices": [{"mess'),
        (200, completion("")),
        (200, completion("The", "abort")),
        lambda handler: setattr(handler, "close_connection", True),
        trickle,
    ]
    faults = {n: random.choices(passing, k=random.choice([0, 0, 0, 1, 2])) for n in range(count)}
    faults[150].append(error(402, "no credit"))
    final, asked_again = set(), Counter()

    def respond(request):
        n = number(request)
        asked_again[n] += f"q{n}" in final
        if n in filtered:
            return 200, completion(None, "content_filter")
        if n in rejected:
            return error(400 + 3 * (n % 2), "the model cannot take this")
        return faults[n].pop() if faults[n] else (200, completion(REPLY) | {"usage": [1]})

    options = ("--retries", 1, "--timeout", 0.5)
    with mock_api(respond) as api:
        for sent in (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGKILL):
            enough = len(api.requests) + random.randrange(20, 50)
            process = subprocess.Popen([BIN / "crystal", *arguments(api, "--api-key-env", "OPENAI_API_KEY", *options)])
            wait_until(lambda: len(api.requests) >= enough or process.poll() is not None, "calls")  # noqa: B023
            process.send_signal(sent)
            process.wait(60)
            final |= saved().keys()
        for _ in range(3):
            last = run(api, *options, "--json")
            final |= saved().keys()
    assert saved() == {f"q{n}": 1 for n in range(count) if n in filtered or n not in rejected}
    assert (asked_again.total(), KEY in stored_text()) == (0, False)
    assert json.loads(last.out)["statuses"] == {
        "ok": count - len(rejected | filtered),
        "refused": len(filtered),
        "failed": len(rejected - filtered),
    }


def test_openais_error_for_spent_tokens_is_a_cut_off_reply(run):
    said = "Could not finish the message because max_tokens or model output limit was reached. Please try again."
    with mock_api(lambda _: (400, {"error": {"message": said}})) as api:
        assert run(api, "--json").json()["statuses"] == {"truncated": 12}
    assert len(api.requests) == 12


@pytest.mark.parametrize(
    ("status", "said", "mend"),
    [
        (404, "No endpoints found that support image input", "takes no pictures with the model 'm'"),
        (400, "'max_tokens' is too large: 4096. This model's maximum context length is 4096", "Lower --max-tokens"),
        (400, "This model's maximum context length is 4096 tokens. However, you requested 4200", "Lower --max-tokens"),
    ],
)
def test_a_refusal_of_the_settings_names_the_mend(run, status, said, mend):
    with mock_api(lambda _: (status, {"error": {"message": said}})) as api:
        outcome = run(api)
    assert (outcome.code, mend in outcome.err) == (2, True)
