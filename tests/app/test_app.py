import csv
import io
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest
from gradio_client import Client
from PIL import Image
from playwright.sync_api import expect
from support.browser import chromium_page, running
from support.commands import BIN, SMALL_READER, write_jsonl
from support.servers import Handler, serving

from crystal_bench.datasets.sample import STYLES, sample_question, scripted_response

HOSTILE = '<script>window.hacked=1</script><img src=x onerror="window.hacked=1"> **bold** ${window.hacked=1} {{7*7}}'


@pytest.fixture(scope="module")
def address():
    with running(BIN / "crystal", "app", "--verifier", SMALL_READER) as address:
        yield address


@pytest.fixture
def page(address):
    with chromium_page() as page:
        page.goto(address)
        yield page
        assert page.evaluate("window.hacked") is None


def score_of(page, name):
    return page.locator(f"#one-result [data-score={name}] b")


def upload(page, element, path):
    page.locator(f"#{element} input[type=file]").set_input_files(path)
    expect(page.locator(f"#{element}").get_by_text(path.stem).first).to_be_visible()
    expect(page.locator(f"#{element} .file-preview")).to_be_visible()


def test_an_example_can_be_edited_and_a_phone_shows_the_verdict(page):
    page.set_viewport_size({"width": 390, "height": 800})
    expect(page.locator("#one-question img")).to_be_visible()
    expect(page.locator("#one-result")).to_contain_text("whether or not they are true")
    page.get_by_role("button", name="Invoice").click()
    expect(page.locator("#one-result")).to_contain_text("Signature: skipped")
    response = page.get_by_label("Model response")
    response.fill(response.input_value().replace("= 110", "= 120"))
    page.get_by_role("button", name="Score", exact=True).click()
    expect(page.locator("#one-result .diagnosis")).to_contain_text("The cause is calculation")
    expect(page.locator("#one-result .diagnosis")).to_be_in_viewport()
    expect(page.locator("#one-question img")).to_be_visible()
    # By keyboard, since the page may still scroll to the verdict under a click.
    page.get_by_role("button", name="Settings of Match F1").press("Enter")
    expect(page.get_by_label("range slider for τ")).to_be_visible()
    page.get_by_label("range slider for τ").press("End")
    expect(score_of(page, "match_f1")).to_have_text("0.000")


def test_a_late_verdict_does_not_land_beside_another_example(page, address):
    page.set_viewport_size({"width": 1280, "height": 800})
    score = page.get_by_role("button", name="Score", exact=True)
    expect(score).to_be_in_viewport(ratio=1)
    slow = "\n".join(f"A slow cart number {n} waits by the light." for n in range(30))
    page.get_by_label("Model response").fill(slow)
    score.click()
    expect(page.locator("#one-result")).to_contain_text("Checking the facts")
    page.get_by_role("button", name="Invoice").click()
    expect(page.locator("#one-result")).to_contain_text("Signature: skipped")
    # The reader takes one request at a time, so this one ends after the page's.
    Client(address).predict(slow.replace("cart", "van"), "The light is red.", "", api_name="/score")
    page.wait_for_timeout(1_000)
    assert "Signature: skipped" in page.inner_text("#one-result")


def test_a_visitors_picture_stays_beside_the_result(page, tmp_path):
    Image.new("RGB", (40, 40), "red").save(tmp_path / "mine.png")
    page.locator("#one-question").get_by_label("Remove Image").click()
    page.locator("#one-question input[type=file]").set_input_files(tmp_path / "mine.png")
    expect(page.locator("#one-question img[src*=mine]")).to_be_visible()
    page.get_by_label("Gold answer").fill("go")
    page.get_by_role("button", name="Score", exact=True).click()
    expect(page.locator("#one-result")).to_contain_text("the answer is wrong")
    expect(page.locator("#one-question img[src*=mine]")).to_be_visible()


def test_a_filter_previews_one_of_its_own_rows_or_says_that_there_is_none(page):
    page.set_viewport_size({"width": 390, "height": 800})
    page.get_by_role("tab", name="Browse").click()
    page.locator("#questions").get_by_text("By how much").first.click()
    expect(page.locator("#question")).to_contain_text("Row: 4 ")
    expect(page.locator("#question img")).to_be_in_viewport()
    page.keyboard.press("ArrowDown")
    expect(page.locator("#question")).to_contain_text("Row: 5 ")
    page.get_by_role("radio", name="crystal-sample-shapes").check()
    expect(page.locator("#question")).to_contain_text("Row: 3 ")
    expect(page.locator("#questions :checked")).to_have_value("2")
    page.get_by_role("radio", name="hard", exact=True).check()
    expect(page.get_by_text("No question has this source")).to_be_visible()


@pytest.mark.parametrize(
    "pasted",
    [
        "['A is 3.', 'B is 4.']",
        '{"reference_steps": ["A is 3.", "B is 4."]}',
        "1. A is 3. 2. B is 4.",
        "- A is 3.\n- B is 4.",
    ],
)
def test_pasted_steps_are_read_as_in_a_file(address, pasted):
    row = Client(address).predict("A is 3.\nB is 4.", pasted, "", api_name="/score")
    assert (row["chains"], row["match_f1"]) == ([["A is 3.", "B is 4."]], 1)


def test_a_pasted_response_is_scored_and_stays_text(page):
    page.get_by_label("Model response").fill(
        json.dumps({"reasoning_steps": ["The sign reads 35.", HOSTILE], "answer": HOSTILE})
    )
    page.get_by_label("Reference steps").fill("")
    page.get_by_role("button", name="Score", exact=True).click()
    expect(page.locator("#one-result")).to_contain_text("at least one reference step")
    page.get_by_label("Reference steps").fill('["The sign reads 25."]')
    page.get_by_role("button", name="Score", exact=True).click()
    expect(page.locator("#one-result")).to_contain_text("step 1 is false")
    expect(page.locator("#one-result .step").last).to_contain_text("<script>window.hacked=1</script><img src=x")
    page.get_by_label("Reference steps").fill("1. The sign reads 35.\n2. It is round.")
    page.get_by_role("button", name="Score", exact=True).click()
    expect(page.locator("#one-result .step").first).to_contain_text("1. The sign reads 35.")


def test_upload_filter_open_and_download(page, tmp_path):
    rows = [{"id": n, "response": scripted_response(sample_question(n), STYLES[n % 4])} for n in range(8)]
    rows.append({"id": 8, "reasoning_steps": [HOSTILE], "answer": "=cmd()"})
    page.get_by_role("tab", name="Score a file").click()
    upload(page, "predictions", write_jsonl(tmp_path / "model.jsonl", rows))
    page.get_by_role("button", name="Score the files").click()
    expect(page.locator("#file-summary")).to_contain_text("No references were uploaded. If these are")
    page.get_by_role("button", name="Score against the built-in sample").click()
    explorer = page.frame_locator("#file-summary iframe")
    expect(explorer.locator("#ranking td").nth(1)).to_contain_text(f"{8 / 60:.3f}")
    explorer.get_by_role("button", name="Samples").click()
    explorer.locator("[name=show]").select_option("diagnosis: lucky guess")
    expect(explorer.locator("#rows")).not_to_contain_text("failure")
    explorer.locator(".row").first.click()
    expect(explorer.locator("#sides")).to_contain_text("trust my instinct")
    with page.expect_download() as download:
        page.locator("#downloads a[download='samples.csv']").click()
    saved = list(csv.DictReader(io.StringIO(Path(download.value.path()).read_text())))
    assert (len(saved), saved[8]["answer"], saved[2]["diagnosis"]) == (60, "'=cmd()", "lucky guess")


def test_a_bad_or_oversized_upload_gets_a_message_and_the_app_goes_on(page, tmp_path):
    page.get_by_role("tab", name="Score a file").click()
    (tmp_path / "huge.jsonl").write_bytes(b" " * (51 * 2**20))
    page.locator("#references input[type=file]").set_input_files(tmp_path / "huge.jsonl")
    expect(page.get_by_text("exceed the maximum allowed size of 50").first).to_be_visible()
    upload(
        page, "predictions", write_jsonl(tmp_path / "long.jsonl", [{"id": n, "response": ""} for n in range(10_001)])
    )
    page.get_by_role("button", name="Score the files").click()
    page.get_by_role("button", name="Score against the built-in sample").click()
    expect(page.locator("#file-summary .message")).to_have_text(
        "long.jsonl: it has more than 10,000 rows, which is the limit here."
    )
    page.get_by_role("tab", name="Browse").click()
    page.locator("#questions").get_by_text("How many shapes").first.click()
    expect(page.locator("#question")).to_contain_text("The picture has a row of")
    page.get_by_role("button", name="Score a response to this question").click()
    expect(page.get_by_label("Model response")).to_have_value("")
    page.get_by_label("Model response").fill("Answer: 991")
    page.get_by_label("Gold answer").fill("991")
    page.get_by_role("button", name="Score", exact=True).click()
    expect(page.locator("#one-result")).to_contain_text("The picture has a row of")
    expect(page.locator("#one-question img")).to_be_visible()


def test_the_route_gives_each_client_its_own_result(address):
    def score(count):
        steps = ["The bus is red.", "Two dogs bark.", "It is snowing.", "A clock shows noon."]
        response = json.dumps({"reasoning_steps": steps[:count], "answer": count})
        return Client(address, verbose=False).predict(
            response=response, reference_steps="\n".join(steps), answer="2", api_name="/score"
        )

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(score, range(1, 5)))
    assert [(result["recall"], result["correct"]) for result in results] == [
        (0.25, False),
        (0.5, True),
        (0.75, False),
        (1, False),
    ]


def test_a_visitor_cannot_name_a_server_path_or_a_url(address, tmp_path):
    secret, asked = write_jsonl(tmp_path / "secret.jsonl", [{"id": "hidden", "response": ""}]), []

    class Recorder(Handler):
        def do_GET(self):
            asked.append(self.path)
            self.reply(404)

    dependencies = httpx.get(f"{address}/config").json()["dependencies"]
    submit = next(
        one["id"]
        for one in dependencies
        if len(one["outputs"]) == 4 and len(one["inputs"]) == 3 and one["show_progress_on"]
    )
    with serving(Recorder) as elsewhere:
        for session, (path, message) in enumerate(
            {str(secret): '"success":false', f"{elsewhere}/p.jsonl": "links are not fetched"}.items()
        ):
            file = {"path": path, "meta": {"_type": "gradio.FileData"}}
            httpx.post(
                f"{address}/gradio_api/queue/join",
                json={"fn_index": submit, "data": [[file], None, False], "session_hash": str(session)},
            )
            reply = httpx.get(f"{address}/gradio_api/queue/data", params={"session_hash": session}, timeout=60).text
            assert message in reply
            assert "hidden" not in reply
    assert asked == []
    assert httpx.get(f"{address}/gradio_api/file={secret}").status_code == 403
