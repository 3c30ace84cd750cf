import json
import subprocess
import threading
import time
from collections import Counter

import pytest
from PIL import Image
from support.commands import BIN, read_jsonl, write_jsonl
from support.mock_api import completion, mock_api
from support.runs import KEY, REPLY, STEPS, arguments, number, rows, saved
from support.servers import wait_until

from crystal_bench.files import locked
from crystal_bench.prompt import build_prompt

ROWS = rows(12)


def test_a_run_is_scored_kept_and_not_asked_again(run, crystal):
    with mock_api(lambda _: REPLY) as api:
        summary = run(api, "--json", "--option", "chat_template_kwargs.enable_thinking=false").json()
        assert run(api, "--json", "--option", 'chat_template_kwargs={"enable_thinking": false}').json() == summary
        assert "temperature was 0.1, now 0.5" in run(api, "--temperature", "0.5").err
    assert (summary["match_f1"], summary["accuracy"], summary["tokens"]["completion_tokens"]) == (1, 1, 60)
    assert len(api.requests) == 12
    assert api.requests[0].body == {
        "model": "m",
        "messages": [{"role": "user", "content": build_prompt("Question 0?")}],
        "temperature": 0.1,
        "max_tokens": 4096,
        "chat_template_kwargs": {"enable_thinking": False},
    }
    assert crystal("score", "out", "--json").json() == summary


def test_faults_end_in_exactly_one_reply_for_each_question(run):
    tries = Counter()
    faults = [
        (429, {"error": "slow down"}, {"Retry_After": "0.01"}),
        (500, {"error": "oops"}, {"Retry_After": "0.01"}),
        (200, b'{"choices": [{"mess'),
        (200, {"choices": []}),
        (200, completion(None, "error")),
        "time-out",
    ]

    def respond(request):
        tries[number(request)] += 1
        if number(request) >= len(faults) or tries[number(request)] > 3:
            return REPLY
        return time.sleep(1.5) or REPLY if faults[number(request)] == "time-out" else faults[number(request)]

    with mock_api(respond) as api:
        first = run(api, "--retries", 1, "--timeout", 1, "--json")
        assert first.code == 1
        assert "6 question(s) failed" in first.err
        assert json.loads(first.out)["statuses"] == {"ok": 6, "failed": 6}
        assert run(api, "--retries", 1, "--timeout", 1, "--json").json()["statuses"] == {"ok": 12}
    assert saved() == dict.fromkeys((row["id"] for row in ROWS), 1)
    assert [tries[n] for n in range(12)] == [4] * 6 + [1] * 6


def test_a_kill_in_the_middle_of_a_write_loses_no_saved_reply(run, tmp_path):
    release = threading.Event()
    with mock_api(lambda request: (number(request) < 5 or release.wait(60)) and REPLY) as api:
        process = subprocess.Popen([BIN / "crystal", *arguments(api)])
        replies = tmp_path / "out" / "replies.jsonl"
        wait_until(lambda: len(api.requests) == 12 and replies.read_text().count("\n") == 5, "five replies", process)
        assert "in use by another process" in run(api).err
        process.kill()
        process.wait()
        release.set()
        replies.write_text(replies.read_text() + '{"id": "q5", "reply": {"cho')
        api.requests.clear()
        assert run(api).code == 0
    assert sorted(map(number, api.requests)) == list(range(5, 12))
    assert set(saved().values()) == {1}


@pytest.mark.parametrize(("status", "message"), [(401, "refused the key"), (404, "does not serve the model")])
def test_a_wrong_key_or_model_stops_at_once_and_the_key_is_written_nowhere(run, tmp_path, status, message):
    with mock_api(lambda request: (status, {"error": {"message": f"no good: {request.key}"}})) as api:
        outcome = run(api)
    assert (outcome.code, len(api.requests), api.requests[0].key) == (2, 1, KEY)
    assert message in outcome.err
    with mock_api(lambda request: (400, {"error": request.key}) if number(request) else request.key) as api:
        corrected = run(api, "--temperature", 0)
    assert corrected.code == 1
    assert KEY not in outcome.err + corrected.err + "".join(path.read_text() for path in (tmp_path / "out").iterdir())


def test_odd_replies_get_their_status(run):
    replies = [
        completion(None, "length"),
        completion(None, refusal="I cannot help with that."),
        completion("The bar is tall. It is 7", "length"),
        completion(None, "length", reasoning_content="The bar is tall. The answer is 7."),
        completion("Answer: 7", reasoning=" ".join(STEPS)),
    ]
    with mock_api(lambda request: (200, replies[number(request) % 5])) as api:
        assert run(api).code == 0
    rows = read_jsonl("out/samples.jsonl")[:5]
    assert [row["status"] for row in rows] == ["truncated", "refused", "truncated", "truncated", "ok"]
    assert [row["correct"] for row in rows] == [False] * 4 + [True]
    assert rows[4]["match_f1"] == 1


def test_a_model_that_rejects_temperature_and_max_tokens(run):
    def respond(request):
        name = next((name for name in ("max_tokens", "temperature") if name in request.body), None)
        return (400, {"error": {"message": f"Unsupported parameter: '{name}'", "param": name}}) if name else REPLY

    with mock_api(respond) as api:
        summary = run(api, "--json").json()
    assert (len(api.requests), api.requests[-1].body["max_completion_tokens"]) == (14, 4096)
    assert "rejected the temperature" in summary["notes"][0]


def test_a_limit_is_stratified_and_shards_score_together(run, crystal):
    with mock_api(lambda _: REPLY) as api:
        one, _ = (run(api, "--limit", 8, "--shard", shard, "--json").json() for shard in ("1/2", "2/2"))
        assert "made with --shard" in run(api).err
    together = crystal("score", "out", "--json").json()
    assert (one["samples"], together["samples"], together["partial"]) == (4, 8, True)
    assert {source: group["samples"] for source, group in together["by_source"].items()} == {"a": 6, "b": 2}
    assert "Partial run: 8 of 12" in together["notes"][0]
    assert crystal("score", "out/shard-1-of-2", "out/shard-2-of-2", "--json").json() == together
    assert "overlap" in crystal("score", "out/shard-1-of-2", "out").err


def test_own_prompt_and_images(crystal, tmp_path):
    crystal("setup", "--sample", "--rows", 2)
    (tmp_path / "prompt.txt").write_text('Be brief {"a": 1}: {question}')
    with mock_api(lambda _: REPLY) as api:
        crystal(
            "run",
            "--model",
            "m",
            "--base-url",
            api.url,
            "--references",
            "crystal",
            "--out",
            "out",
            "--prompt",
            "prompt.txt",
        )
    assert api.requests[0].text.startswith('Be brief {"a": 1}: Which label has the tallest bar?\nA) Melons')
    assert api.requests[0].body["messages"][0]["content"][0]["image_url"]["url"].startswith("data:image/png;base64,")


def test_the_lock_is_free_again_after_an_error(tmp_path):
    with pytest.raises(KeyError), locked(tmp_path):
        raise KeyError
    with locked(tmp_path), pytest.raises(ValueError, match="in use"), locked(tmp_path):
        pass


def test_the_judge_sees_only_rejected_free_text_and_its_verdicts_are_cached(crystal):
    golds = ["car", "car", "car", "car", "7"]
    answers = ["car", "automobile", "banana", "sedan", "8"]
    write_jsonl("r.jsonl", [ROWS[n] | {"answer": gold} for n, gold in enumerate(golds)])
    write_jsonl(
        "p.jsonl", [{"id": f"q{n}", "reasoning_steps": STEPS, "answer": answer} for n, answer in enumerate(answers)]
    )
    verdicts = {"automobile": "Yes.", "banana": "no", "sedan": "It depends."}
    with mock_api(lambda request: verdicts[json.loads(request.text.splitlines()[-1])["given"]]) as api:
        command = ("score", "p.jsonl", "--references", "r.jsonl", "--json", "--judge", "j", "--judge-url", api.url)
        first, second = crystal(*command), crystal(*command)
    assert (first.code, second.out) == (1, first.out)
    summary = json.loads(first.out)
    assert (summary["accuracy"], summary["statuses"], len(api.requests)) == (0.5, {"ok": 4, "judge_failed": 1}, 4)
    assert "judge:j#" in summary["signature"]


def test_files_that_something_else_wrote_are_left_alone(run, tmp_path):
    (tmp_path / "out").mkdir()
    theirs = write_jsonl(tmp_path / "out" / "replies.jsonl", [{"mine": True}])
    with mock_api(lambda _: REPLY) as api:
        assert "from something else" in run(api).err
    assert read_jsonl(theirs) == [{"mine": True}]


def test_absent_and_changed_pictures_are_named(run):
    Image.new("RGB", (4, 4), "red").save("a.png")
    write_jsonl("r.jsonl", [ROWS[0] | {"image": "a.png"}, ROWS[1]])
    with mock_api(lambda _: REPLY) as api:
        assert "1 of 2 questions have no picture" in run(api).err
        Image.new("RGB", (4, 4), "blue").save("a.png")
        assert "pictures was" in run(api).err


def test_a_key_with_a_line_break_is_refused_unquoted(run, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", f"{KEY}\nmore")
    with mock_api(lambda _: REPLY) as api:
        outcome = run(api)
    assert (outcome.code, KEY in outcome.err) == (2, False)


def test_an_option_that_looks_like_a_date_is_sent_as_text(run):
    with mock_api(lambda _: REPLY) as api:
        assert run(api, "--option", "version=2024-01-01").code == 0
    assert api.requests[0].body["version"] == "2024-01-01"


def test_stored_results_of_a_partial_run_stay_partial(run, crystal):
    with mock_api(lambda _: REPLY) as api:
        run(api, "--limit", 2)
    summary = crystal("score", "out", "--out", "results", "--json").json()
    assert crystal("score", "results", "--references", "r.jsonl", "--json").json() == summary
