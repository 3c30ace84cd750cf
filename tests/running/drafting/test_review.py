import json
import re
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect
from support.browser import chromium_page, running
from support.commands import BIN, read_jsonl
from support.drafting import scripted_drafting
from support.servers import free_port

COMMAND = (BIN / "crystal", "references", "review", "drafts")


@pytest.fixture(autouse=True)
def drafted(crystal, tmp_path):
    with scripted_drafting(crystal, tmp_path) as state:
        state.draft()
        yield state


def chain_of(page):
    return page.get_by_label("Chain, one step on each line")


def is_on(page, key):
    expect(page.locator("#question")).to_contain_text(f"Id: {key}")


def decisions():
    return [(row["id"], row.get("approved"), row.get("steps")) for row in read_jsonl("drafts/decisions.jsonl")]


def test_decisions_made_by_keyboard_survive_a_restart():
    with chromium_page() as page:
        with running(*COMMAND) as address:
            page.goto(address)
            chain = page.get_by_label("Chain, one step on each line")
            expect(page.locator("#evidence")).to_contain_text("(3 of 3 generators)")
            expect(page.get_by_alt_text("The question's picture")).to_be_visible()
            chain.fill("Second.\nFirst.")
            chain.press("Alt+ArrowUp")
            expect(chain).to_have_value("First.\nSecond.")
            chain.press("Alt+a")
            expect(page.locator("#evidence")).to_contain_text("<i>Step 2</i> is unclear.")
            page.keyboard.press("Alt+r")
            expect(page.locator("#progress")).to_contain_text("approved by a person 1, rejected by a person 1")
            page.get_by_role("tab", name="Agreement study").click()
            expect(page.locator("#pair")).to_contain_text("Pair 1")
            page.keyboard.press("Alt+y")
            expect(page.locator("#agreement")).to_contain_text("The best τ")
        with running(*COMMAND) as address:
            page.goto(address)
            expect(page.locator("#question")).to_contain_text("c2")
            page.keyboard.press("Alt+n")
            expect(page.locator("#question")).to_contain_text("approved by a person")
            expect(page.get_by_label("Chain, one step on each line")).to_have_value("First.\nSecond.")
            page.get_by_role("tab", name="Agreement study").click()
            expect(page.locator("#pair")).to_contain_text("Pair 2")
    assert [(row["id"], row["review"]) for row in read_jsonl("drafts/references.jsonl")] == [
        ("c0", "person"),
        ("c2", "model"),
    ]


def test_quick_keys_and_the_selector_decide_on_what_is_shown():
    drafts = {row["id"]: row["steps"] for row in read_jsonl("drafts/drafts.jsonl")}
    with chromium_page() as page, running(*COMMAND) as address:
        page.goto(address)
        expect(page.locator("#progress")).to_contain_text("1 of 3, 3 left")
        page.keyboard.press("Alt+a")
        expect(page.locator("#last-action")).to_contain_text("You approved c0.")
        expect(page.locator("#progress")).to_contain_text("2 left")
        page.get_by_role("combobox", name="Question").fill("c2")
        page.keyboard.press("ArrowDown")
        page.keyboard.press("Enter")
        is_on(page, "c2")
        page.keyboard.press("Alt+a")
        expect(page.locator("#progress")).to_contain_text("1 left")
        page.keyboard.press("Alt+a")
        expect(page.locator("#progress")).to_contain_text("all are reviewed")
    assert decisions()[1][0] == "c2"
    assert {key: steps for key, _, steps in decisions()} == drafts


def test_edits_survive_moves_reloads_a_second_tab_a_rejection_and_undo():
    with chromium_page() as page, running(*COMMAND) as address:
        other = page.context.browser.new_page()
        for tab in (page, other):
            tab.goto(address)
            is_on(tab, "c0")
        chain_of(page).fill("Mine.")
        page.keyboard.press("Alt+n")
        is_on(page, "c1")
        page.reload()
        expect(chain_of(page)).to_have_value("Mine.")
        page.keyboard.press("Alt+a")
        is_on(page, "c1")
        chain_of(other).fill("Theirs.")
        other.keyboard.press("Alt+a")
        expect(other.locator("#message")).to_contain_text("Nothing was saved")
        expect(other.locator("#message")).to_contain_text("Mine.")
        expect(chain_of(other)).to_have_value("Theirs.")
        assert decisions() == [("c0", True, ["Mine."])]
        page.keyboard.press("Alt+p")
        is_on(page, "c0")
        page.keyboard.press("Alt+r")
        is_on(page, "c1")
        page.keyboard.press("Alt+p")
        expect(page.locator("#question")).to_contain_text("rejected by a person")
        expect(chain_of(page)).to_have_value("Mine.")
        page.keyboard.press("Alt+u")
        expect(page.locator("#question")).to_contain_text("approved by a person")
    assert read_jsonl("drafts/references.jsonl")[0]["reference_steps"] == ["Mine."]


def test_an_open_page_goes_on_after_a_restart():
    port = free_port()
    with chromium_page() as page:
        with running(*COMMAND, port=port) as address:
            page.goto(address)
            is_on(page, "c0")
            page.keyboard.press("Alt+n")
            is_on(page, "c1")
            page.get_by_role("tab", name="Agreement study").click()
            expect(page.locator("#pair")).to_contain_text("Pair 1:")
            page.keyboard.press("Alt+y")
            expect(page.locator("#pair")).to_contain_text("Pair 2:")
        page.get_by_role("tab", name="Chains").click()
        chain_of(page).fill("Typed while it was down.")
        expect(page.locator("#message")).to_contain_text("does not answer")
        with running(*COMMAND, port=port):
            expect(page.locator("#progress")).to_contain_text("unapproved edit 1")
            page.get_by_role("tab", name="Agreement study").click()
            expect(page.locator("#pair")).to_be_visible()
            page.keyboard.press("Alt+x")
            expect(page.locator("#pair")).to_contain_text("Pair 3:")
            page.keyboard.press("Alt+b")
            expect(page.locator("#agreement")).to_contain_text("Your label: different")
            page.get_by_role("tab", name="Chains").click()
            page.get_by_role("button", name="Approve").click()
            is_on(page, "c2")
    assert read_jsonl("drafts/labels.jsonl") == [{"pair": 0, "same": True}, {"pair": 1, "same": False}]
    assert decisions() == [("c1", True, ["Typed while it was down."])]


@contextmanager
def slowly(page):
    """Hold the page's requests back, so that the keys pressed meanwhile come before any reply."""
    waiting = []
    page.route("**/run/act", lambda route: waiting.append(route))
    yield
    page.wait_for_timeout(200)
    page.route("**/run/act", lambda route: route.continue_())
    for route in waiting:
        route.continue_()


def edits():
    return {key: edit[0] for key, edit in json.loads(Path("drafts/edits.json").read_text()).items()}


def test_a_second_tab_erases_no_edit_without_being_told_to():
    with chromium_page() as page, running(*COMMAND) as address:
        other = page.context.browser.new_page(viewport={"width": 390, "height": 600})
        for tab in (page, other):
            tab.goto(address)
            is_on(tab, "c0")
        chain_of(page).fill("It is $x^2$.")
        expect(page.locator("#typeset msup")).to_have_count(1)
        chain_of(other).fill("Theirs.")
        for _ in range(2):
            other.get_by_role("button", name="Approve").click()
            expect(other.locator("#message")).to_be_in_viewport()
        other.keyboard.press("Alt+n")
        other.get_by_role("button", name="Drop my text").click()
        expect(chain_of(other)).to_have_value("It is $x^2$.")
        chain_of(page).fill("Mine again.")
        expect(page.locator("#typeset msup")).to_have_count(0)
        other.keyboard.press("Alt+a")
        expect(chain_of(other)).to_have_value("Mine again.")
        assert (edits(), Path("drafts/decisions.jsonl").exists()) == ({"c0": "Mine again."}, False)


def test_quick_keys_apply_in_order_and_only_to_what_was_shown():
    with chromium_page() as page, running(*COMMAND) as address:
        page.goto(address)
        is_on(page, "c0")
        with slowly(page):
            page.keyboard.press("Alt+a")
            page.keyboard.press("Alt+r")
        expect(page.locator("#message")).to_contain_text("not applied")
        is_on(page, "c1")
        with slowly(page):
            page.keyboard.press("Alt+a")
            page.keyboard.press("Alt+u")
            page.keyboard.press("Alt+n")
            page.keyboard.press("Alt+r")
        expect(page.locator("#message")).to_contain_text("rejection was not applied: the page was still leaving c1")
        expect(page.locator("#last-action")).to_have_text("Your decision on c1 is undone.")
        is_on(page, "c2")
        assert [row[:2] for row in decisions()] == [("c0", True), ("c1", True), ("c1", None)]


def test_text_never_moves_to_another_question():
    port = free_port()
    with chromium_page() as page:
        with running(*COMMAND, port=port) as address:
            page.goto(address)
            is_on(page, "c0")
        chain_of(page).fill("Meant for c0.")
        chain_of(page).press("Alt+n")
        expect(page.locator("#message")).to_contain_text("locked")
        expect(chain_of(page)).not_to_be_editable()
        page.keyboard.type("Typed in between.")
        with running(*COMMAND, port=port):
            is_on(page, "c1")
            expect(chain_of(page)).to_be_editable()
            expect(chain_of(page)).not_to_have_value(re.compile("Typed|Meant"))
    assert edits() == {"c0": "Meant for c0."}


def test_a_discard_can_be_undone_and_a_missing_picture_stops_nothing():
    shutil.rmtree("drafts/images")
    with chromium_page() as page, running(*COMMAND) as address:
        page.goto(address)
        expect(page.locator("#question")).to_contain_text("A picture of this question is missing")
        chain_of(page).fill("My edit.")
        page.get_by_role("button", name="Discard the edit").click()
        expect(page.locator("#last-action")).to_contain_text("You discarded your edit of c0.")
        assert edits() == {}
        page.keyboard.press("Alt+n")
        page.keyboard.press("Alt+u")
        expect(page.locator("#last-action")).to_have_text("Your edit of c0 is back.")
        expect(chain_of(page)).to_have_value("My edit.")
    assert edits() == {"c0": "My edit."}


def test_a_redraft_sets_an_edit_aside_and_a_correction_counts_as_left(drafted):
    with chromium_page() as page, running(*COMMAND) as address:
        page.goto(address)
        is_on(page, "c0")
        page.keyboard.press("Alt+r")
        is_on(page, "c1")
        page.keyboard.press("Alt+p")
        is_on(page, "c0")
        chain_of(page).fill("An old edit.")
        expect(page.locator("#progress")).to_contain_text("3 left")
        drafted.draft()
        page.keyboard.press("Alt+a")
        expect(page.locator("#evidence")).to_contain_text("Your edit of an earlier draft")
        expect(chain_of(page)).not_to_have_value("An old edit.")
        assert [row[:2] for row in decisions()] == [("c0", False)]
