import pytest
from playwright.sync_api import expect
from support.browser import chromium_page
from support.commands import write_jsonl

from crystal_bench.datasets.sample import sample_question, scripted_response
from crystal_bench.reporting.maths import with_maths

HOSTILE = "</script><script>window.hacked=1</script> $\\text{<img src=x onerror=window.hacked=1>} \\frac{1}{2}$"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The tests share their runs and their pages, which take long to make."""
    return tmp_path_factory.mktemp("reports")


@pytest.fixture
def report(crystal, folder, monkeypatch):
    monkeypatch.chdir(folder)
    if not (folder / "<odd>").exists():
        crystal("setup", "--sample", "--rows", 40)
        good = [{"id": n, "response": scripted_response(sample_question(n), "thorough")} for n in range(40)]
        odd = [{"id": n, "reasoning_steps": [HOSTILE], "answer": HOSTILE} for n in range(40)]
        odd[3] = {"id": 3, "reasoning_steps": ["Circus reaches 73.", "The gap is 73 - 56 = 27."], "answer": "17"}
        for name, rows in {"good": good, "<odd>": odd}.items():
            crystal("score", write_jsonl("p.jsonl", rows), "--references", "crystal", "--verify", "--out", name)

    def write(*options):
        page = folder / f"report{''.join(options)}.html"
        if not page.exists():
            assert crystal("report", "good", "<odd>", "--references", "crystal", "--out", page, *options).code == 0
        return page.as_uri()

    return write


def test_the_overview_says_what_differs_and_saves_charts(report):
    with chromium_page() as page:
        page.goto(report())
        expect(page.locator(".conclusion")).to_contain_text("Compared with <odd>, good is higher in")
        expect(page.locator("#overview .message").first).to_contain_text("<odd> is below the baseline")
        expect(page.locator("#ranking .best").first).to_contain_text("1.000")
        expect(page.locator("#accuracy_against_match_f1 svg")).to_contain_text("<odd>")
        expect(page.locator("#precision_against_recall svg")).to_contain_text("baseline: repeats the question")
        with page.expect_download() as download:
            page.get_by_role("link", name="PDF").first.click()
        assert download.value.path().read_bytes().startswith(b"%PDF")


def test_samples_are_found_set_side_by_side_and_stay_text(report):
    with chromium_page(viewport={"width": 390, "height": 800}) as page:
        page.goto(report())
        page.get_by_role("button", name="Samples", exact=True).press("Enter")
        page.locator("[name=run]").select_option(label="<odd>")
        page.locator("[name=beside]").select_option(label="good")
        page.locator("[name=show]").select_option(label="only good is right (39)")
        expect(page.locator(".row")).to_have_count(39)
        page.locator(".row").last.press("Enter")
        expect(page.locator("#sides h3")).to_have_text(["<odd>", "good"])
        expect(page.locator("#sides .step").filter(has_text="</script>").locator("mfrac")).to_have_count(1)
        page.get_by_text("More scores").last.click()
        place = page.evaluate("scrollY")
        page.reload()
        expect(page.get_by_text("CPR reward").last).to_be_visible()
        page.wait_for_function(f"() => scrollY === {place}")
        expect(page.locator("#sample-id")).to_have_text("Question 39")
        page.locator("#question img").click()
        assert page.locator("#question img").evaluate(
            "image => image.width === image.naturalWidth && image.width > 390"
        )
        page.locator("#question img").click()
        page.go_back()
        expect(page.locator("#count")).to_have_text("1 to 39 of 39")
        page.locator("[name=show]").select_option("")
        page.locator("[name=sort]").select_option(label="Exact accuracy, highest first")
        expect(page.locator(".row").first).to_contain_text("3 · By how much")
        page.get_by_label("Search").fill("circus exceed opera")
        expect(page.locator(".row")).to_have_count(1)
        page.locator(".row").click()
        expect(page.locator(".step.rejected").filter(has_text="First error")).to_have_count(1)
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        assert (page.evaluate("window.hacked"), page.outside) == (None, [])


def test_pictures_can_be_left_out(report):
    with chromium_page() as page:
        page.goto(report("--no-images") + "#tab=samples&open=0")
        expect(page.locator("#sides .diagnosis")).to_be_visible()
        expect(page.locator("#question img")).to_have_count(0)


@pytest.mark.parametrize(
    "text", ["It costs $5 and $7.", "Broken: $\\frac{1}{$", "From $5 to 7$8", "In C:\\temp\\bills"]
)
def test_prices_and_broken_latex_are_shown_as_written(text):
    assert with_maths(text) == text


@pytest.mark.parametrize("wrapping", ["{}", "$${}$$", "\\[ {} \\]"])
@pytest.mark.parametrize("environment", ["aligned", "align*", "align"])
def test_aligned_equations_are_typeset_in_rows(wrapping, environment):
    shown = with_maths(wrapping.format(rf"\begin{{{environment}}} a &= 1 \\ b &= 2 \end{{{environment}}}"))
    assert (shown.count("<mtr>"), "&" in shown, "begin" in shown) == (2, False, False)


def test_a_bar_leads_to_its_samples_and_back_returns_to_the_same_place(report):
    with chromium_page(viewport={"width": 390, "height": 600}) as page:
        page.goto(report())
        expect(page.locator(".leader")).to_contain_text("good ranks first by Match F1")
        bars = page.locator(".bar:enabled")
        assert {"cause: calculation", "error: missing step", "first error: middle third"} <= set(
            bars.evaluate_all("bars => bars.map(bar => bar.dataset.show)")
        )
        for bar in bars.all():
            count = bar.text_content()
            bar.click()
            expect(page.locator("#count")).to_have_text(f"1 to {count} of {count}")
            page.go_back()
        page.get_by_role("button", name="Samples", exact=True).click()
        page.locator("[name=run]").select_option(label="<odd>")
        page.locator("[name=show]").select_option("")
        expect(page.locator(".row").nth(30).locator("mfrac")).to_have_count(1)
        page.locator(".row").nth(30).click()
        expect(page.locator("#sides .answer mfrac")).to_have_count(1)
        page.go_back()
        expect(page.locator(".row").nth(30)).to_be_in_viewport()
        page.get_by_label("Search").press_sequentially("circus", delay=30)
        page.go_back()
        expect(page.get_by_label("Search")).to_have_value("")
