import pytest
from playwright.sync_api import expect

from evaluation import ueq
from readerstudy.surveys import managing
from readerstudy.surveys.findings import findings_of
from tests.browser.actions import follow, press, sign_in
from tests.factories import make_user

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
pytestmark = pytest.mark.django_db(transaction=True)


def tap_beside(page, words):
    """On each line, tap the circle that lies nearest the given word, as a person would."""
    for group, word in zip(page.get_by_role("radiogroup").all(), words, strict=True):
        box = group.get_by_text(word, exact=True).bounding_box()
        circles = group.get_by_role("radio").evaluate_all(
            "(all) => all.map((each) => each.getBoundingClientRect().x)"
        )
        is_left = box["x"] + box["width"] / 2 < PHONE["viewport"]["width"] / 2
        group.get_by_role("radio").nth(circles.index((min if is_left else max)(circles))).tap()


def test_english_and_persian_on_a_phone_give_the_same_scores(live_server, new_page):
    owner = make_user(can_coordinate=True)
    survey = managing.create_survey(owner, extras=["background", "comment"])
    managing.make_links(survey, 2, owner)
    for code, ticket in zip(("en", "fa"), survey.tickets.all(), strict=True):
        page = new_page(live_server.url, **PHONE)
        page.goto(f"/q/{ticket.token}/")
        page.get_by_label("Language of the words").select_option(code)
        with page.expect_navigation():
            press(page, "Change language")
        pairs = zip(
            survey.questionnaire.languages[code].pairs, survey.questionnaire.items, strict=True
        )
        # The favourable word, except on Novelty. Item 16's is spelled out, being a known defect.
        words = [pair[item.reversed == (item.scale == "novelty")] for pair, item in pairs]
        words[15] = {"en": "pleasant", "fa": "مطلوب"}[code]
        tap_beside(page, words)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        expect(page.get_by_text(words[0], exact=True)).to_have_css(
            "direction", "rtl" if code == "fa" else "ltr"
        )
        expect(page.get_by_text("Draft saved.")).to_be_attached()
        page.goto(f"/q/{ticket.token}/")
        press(page, "Send answers")
        expect(page.get_by_text("Your answers are saved")).to_be_visible()
        page.goto(f"/q/{ticket.token}/")
        expect(page.get_by_text("This link has been used")).to_be_visible()
    assert sorted(survey.responses.values_list("language", flat=True)) == ["en", "fa"]
    assert findings_of(survey).responses.scale_scores.to_numpy().tolist() == [[3] * 5 + [-3]] * 2


def test_an_anonymous_draft_typed_by_keyboard_stays_in_the_browser(live_server, new_page):
    owner = make_user(can_coordinate=True)
    survey = managing.create_survey(owner, questionnaire_name="ueq-s", is_anonymous=True)
    managing.make_links(survey, 1, owner)
    page, posts = new_page(live_server.url), []
    page.on("request", lambda request: request.method == "POST" and posts.append(request.url))
    page.goto(f"/q/{survey.tickets.get().token}/")
    expect(page.get_by_role("radiogroup", name="obstructive supportive")).to_be_visible()
    page.get_by_role("button", name="Change language").focus()
    for key in ["Tab", "ArrowRight"] * 8:
        page.keyboard.press(key)
    page.reload()
    expect(page.locator(":checked[type=radio]")).to_have_count(8)
    assert posts == []
    page.get_by_role("button", name="Send answers").press("Enter")
    expect(page.get_by_text("Your answers are saved")).to_be_visible()
    page.wait_for_load_state()
    assert page.evaluate("localStorage.length") == 0
    assert survey.responses.get().answers == [2] * 8


def test_a_coordinator_imports_a_file_after_its_preview(live_server, new_page, tmp_path):
    answers = ueq.simulate_responses(ueq.load_questionnaire(), 3, 0)
    lines = [",".join(map(str, row)) for row in (range(1, 27), *answers)]
    (tmp_path / "paper.csv").write_text("\n".join(lines))
    page = new_page(live_server.url)
    user = make_user(is_superuser=True)
    page.goto("/surveys/")
    sign_in(page, user.username)
    follow(page, "New survey")
    page.get_by_label("Title").fill("Paper forms")
    press(page, "Create")
    follow(page, "Import")
    page.wait_for_load_state()
    page.get_by_label("Responses").set_input_files(tmp_path / "paper.csv")
    expect(page.get_by_role("cell", name="leading edge")).to_be_visible()
    press(page, "Store the responses")
    expect(page.get_by_text("Responses imported: 3.")).to_be_visible()
    follow(page, "Results")
    expect(page.get_by_text("Responses analysed: 3.")).to_be_visible()
