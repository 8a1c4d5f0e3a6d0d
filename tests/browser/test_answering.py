"""Each kind of answer, and what a reader can do besides, by keyboard."""

import pytest
from playwright.sync_api import expect

from readerstudy.ai.models import Prediction
from readerstudy.library.models import Exam, Image, Lesion
from readerstudy.reading.models import Answer, DisplayCheck, Flag, Read
from tests.browser.actions import (
    answer,
    expect_accessible,
    expect_case,
    has_colour,
    on_screen,
    start_reading,
)
from tests.factories import boss, make_dataset, make_draft, make_study, plant_model

pytestmark = pytest.mark.django_db(transaction=True)


def keys(page, *pressed):
    for key in pressed:
        page.keyboard.press(key)


def click_on(page, pane, x, y):
    box = page.locator(".pane").nth(pane).bounding_box()
    page.mouse.click(box["x"] + x * box["width"], box["y"] + y * box["height"])


def stored():
    return [each.values for each in Answer.objects.order_by("pk")]


def test_every_kind_of_question_with_a_prompt_for_a_contradiction(enter_room):
    own = [{"text": "Quality", "options": ["poor", "good"]}, {"text": "Note", "kind": "text"}]
    asks = ["probability", "recall", "density", "confidence"]
    room = enter_room(make_study(rated="breast", asks=asks, questions=own))
    start_reading(room)
    expect(room.locator(".field [aria-pressed=true]")).to_have_count(0)
    keys(room, "2", "8", "0", "Enter", "n", "b", "4", "z", "Enter", "y", "d", "5", "2")
    room.get_by_role("textbox", name="Note").fill("pause <b> here")
    keys(room, "s", "Enter")
    expect(room.get_by_text("BI-RADS 2 and a probability of 80% contradict")).to_be_visible()
    expect_accessible(room)
    room.reload()
    expect_case(room, 1)
    keys(room, "Enter", "Enter")
    expect_case(room, 2)
    keys(room, "n", "a", "3", "1", "Enter")
    expect_case(room, 3)
    right = {"birads_R": "2", "probability_R": 80, "recall_R": "no"}
    left = {"birads_L": "4B", "probability_L": 4, "recall_L": "yes"}
    rest = {"density": "D", "confidence": "5", "question1": "good", "question2": "pause <b> heres"}
    assert stored()[0] == right | left | rest
    assert list(map(stored()[1].get, left)) == ["1", 0, "no"]


def test_marks_are_linked_across_views_and_land_where_they_were_put(enter_room):
    room = enter_room(make_study(asks=["marks"]))
    start_reading(room)
    keys(room, "m")
    click_on(room, 0, 0.8, 0.5)
    keys(room, "Delete")
    click_on(room, 1, 0.01, 0.5)
    keys(room, "Enter", "2", "9", "0")
    click_on(room, 3, 0.01, 0.5)
    keys(room, "Enter", "5", "Enter")
    expect_case(room, 2)
    ((mark,),) = [each["marks"] for each in stored()]
    assert (mark["side"], mark["kind"], mark["rating"]) == ("L", "calcification", 90)
    # At the chest wall, half way down a breast that is centred in its image.
    assert [[point["place"], point["x"], point["y"]] for point in mark["points"]] == [
        pytest.approx([place, 0.01, 0.5], abs=0.02) for place in (1, 3)
    ]


def test_a_sequential_read_reveals_the_ai_after_the_unaided_answer(enter_room):
    dataset = make_dataset(patients=4)
    model = plant_model(dataset)
    Prediction.objects.filter(breast__side="R").update(score=None, heatmaps={}, failure="Blank.")
    similar = [
        {"image": each.pk, "malignant": True, "similarity": 0.9} for each in Image.objects.all()
    ]
    Prediction.objects.filter(breast__side="L").update(similar=similar, positive=True)
    Exam.objects.update(age=61)
    shows = {"ai_shows": ["label", "heatmap", "similar"], "shows_age": True, "shows_timer": True}
    room = enter_room(make_study(dataset, model, per_class=1, design="sequential", **shows))
    start_reading(room)
    expect(room.locator("h1")).to_contain_text("Age 61 0:0")
    assert not has_colour(room)
    answer(room, "3")
    expect(room.locator("#ai")).to_have_text(
        "AI, right: failed, so it has no opinionAI, left: suspicious"
    )
    expect(room.get_by_text("Unaided, you answered BI-RADS 3")).to_be_visible()
    expect(room.get_by_role("button", name="Undo")).to_be_disabled()
    expect_case(room, 1)
    click_on(room, 0, 0.5, 0.5)
    assert has_colour(room)
    keys(room, "j")
    expect(room.locator("#similar figure")).to_have_count(3)
    room.wait_for_function("() => [...document.images].every((image) => image.naturalWidth)")
    expect_accessible(room)
    keys(room, "h")
    expect(room.locator("#similar")).to_be_hidden()
    assert (has_colour(room), room.locator("#ai").inner_text()) == (False, "AI hidden")
    room.wait_for_timeout(400)
    answer(room, "k")
    expect_case(room, 2)
    assert stored() == [{"birads": "3"}] * 2
    unaided, aided = Read.objects.order_by("pk")[:2]
    assert (unaided.interruptions, aided.interruptions, set(unaided.observed)) == (
        [],
        [],
        {"paint"},
    )
    assert 0 < aided.observed["ai"] < (aided.answered_at - aided.opened_at).total_seconds() - 0.4


def test_the_display_check_and_practice_with_feedback_come_first(enter_room):
    dataset = make_dataset(patients=6)
    for image in Image.objects.filter(breast__malignant=True):
        Lesion.objects.create(image=image, box=[0.2, 0.4, 0.4, 0.6])
    strata = [{"where": {"truth": "malignant"}, "count": 2}]
    study = make_study(
        dataset,
        strata=strata,
        practice_cases=1,
        checks_display=True,
        design="unassisted",
        primary_endpoint="sensitivity",
    )
    room = enter_room(study)
    expect_accessible(room)
    room.evaluate("Math.random = () => 0.75")
    for typed in ("7-1", "777"):
        room.locator("#gate-action").click()
        expect(room.get_by_text("Check your display")).to_be_visible()
        room.keyboard.type(typed)
        room.get_by_label("every grey step").check()
        expect_accessible(room)
        keys(room, "Enter")
        expect(room.get_by_text("Check your display")).to_be_hidden()
    expect(room.locator("#gate")).to_be_hidden()
    expect(room.locator("#progress")).to_have_text("Practice 1 of 1")
    answer(room, "1")
    expect(room.get_by_text("Malignant, in the left breast, outlined")).to_be_visible()
    red, green, _ = on_screen(room)[40:500].transpose(2, 0, 1)
    assert (green > red + 80).any()
    keys(room, "Enter")
    start_reading(room)
    checks = DisplayCheck.objects.order_by("pk")
    assert [(each.targets_seen, each.screen) for each in checks] == [
        (1, "1280x800"),
        (3, "1280x800"),
    ]
    assert Read.objects.latest("pk").display_check == checks[1]


def test_a_slip_is_corrected_and_a_bad_case_flagged_with_the_clock_paused(enter_room):
    room = enter_room(make_study())
    start_reading(room)
    answer(room, "5")
    expect_case(room, 2)
    keys(room, "2", "u")
    expect(room.locator(".field [aria-pressed=true]")).to_have_text("5")
    assert (on_screen(room)[:200].max(), bool(Read.objects.latest("pk").paused_at)) == (0, True)
    answer(room, "1")
    expect(room.locator(".field [aria-pressed=true]")).to_have_text("2")
    expect_case(room, 2)
    keys(room, "?")
    expect(room.get_by_text("Flag a problem")).to_be_visible()
    start_reading(room)
    keys(room, "f")
    expect(room.get_by_text("What is wrong")).to_be_visible()
    room.keyboard.type("Upside down, please fix")
    keys(room, "F2")
    expect(room.get_by_text("2 of 8 read").or_(room.get_by_text("Case 3 of"))).to_be_visible()
    assert stored() == [{"birads": "5"}, {"birads": "1"}, {}]
    assert Flag.objects.get().text == "Upside down, please fix"


def test_a_coordinator_previews_the_room_and_nothing_is_stored(live_server, new_page, client):
    study = make_draft(per_class=1, design="sequential")
    client.force_login(boss(study))
    page = new_page(live_server.url)
    page.context.add_cookies(
        [{"name": "sessionid", "value": client.session.session_key, "url": live_server.url}]
    )
    page.goto(f"/studies/{study.pk}/")
    expect_accessible(page)
    page.get_by_role("link", name="Preview as a reader").click()
    start_reading(page)
    for position in (1, 2):
        expect_case(page, position)
        answer(page, "2")
        expect(page.locator("#ai")).to_contain_text("AI, right")
        answer(page, "k")
    expect(page.get_by_text("Nothing was saved")).to_be_visible()
    assert (Read.objects.count(), page.evaluate("localStorage.length")) == (0, 0)


def test_normal_fills_in_only_the_breast_that_has_no_rating(enter_room):
    room = enter_room(make_study(rated="breast", asks=["recall"]))
    start_reading(room)
    keys(room, "5", "y", "n", "Enter")
    expect_case(room, 2)
    assert Answer.objects.get().values == {
        "birads_R": "5",
        "recall_R": "yes",
        "birads_L": "1",
        "recall_L": "no",
    }


def test_a_missing_answer_is_named_and_a_letter_still_changes_birads(enter_room):
    room = enter_room(make_study(asks=["probability"]))
    start_reading(room)
    keys(room, "3", "b", "Enter")
    expect(room.locator("#notice")).to_contain_text("Probability")
    keys(room, "3", "0", "Enter")
    expect_case(room, 2)
    assert stored() == [{"birads": "4B", "probability": 30}]


def test_enter_says_what_an_unfinished_mark_lacks(enter_room):
    room = enter_room(make_study(asks=["marks"]))
    start_reading(room)
    keys(room, "m")
    click_on(room, 1, 0.2, 0.5)
    keys(room, "Enter")
    expect(room.locator("#notice")).to_contain_text("a type and a rating")
