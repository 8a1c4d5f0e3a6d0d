"""A case read with the help of each lesion model, from its training to the reader's screen."""

import numpy as np
import pytest
from playwright.sync_api import expect

from readerstudy.reading.models import Answer, Read
from tests.ai.models import trained
from tests.browser.actions import answer, expect_case, has_colour, on_screen, start_reading
from tests.factories import make_dataset, make_study
from tests.inference.examples import QUICK

pytestmark = pytest.mark.django_db(transaction=True)

SIDES = {"R": "right", "L": "left"}
SHOWS = ["label", "score", "heatmap", "marks", "similar"]
# Notes how many points each of the AI's lines has, and its labels, in each pane's last frame.
WATCH_CANVAS = """() => {
    window.drawn = new Map();
    const context = CanvasRenderingContext2D.prototype;
    const after = (name, note) => {
        const original = context[name];
        context[name] = function (...values) {
            original.apply(this, values);
            note(this, ...values);
        };
    };
    const isAi = (colour) => colour === "#ffab66";
    after("drawImage", (own) => drawn.set(own, { lines: [], labels: [] }));
    after("beginPath", (own) => (own.points = 0));
    after("lineTo", (own) => own.points++);
    after("stroke", (own) => isAi(own.strokeStyle) && drawn.get(own).lines.push(own.points));
    after("fillText", (own, text) => isAi(own.fillStyle) && drawn.get(own).labels.push(text));
}"""


@pytest.fixture
def read_with(enter_room):
    """Opens an assisted case, and gives the page and the case."""

    def enter(preset, changes=()):
        dataset = make_dataset(patients=16)
        model = trained([dataset], preset=preset, changes=QUICK[preset] | dict(changes))
        study = make_study(dataset, model, per_class=1, design="sequential", ai_shows=SHOWS)
        page = enter_room(study)
        page.evaluate(WATCH_CANVAS)
        start_reading(page)
        assert not has_colour(page)
        answer(page, "1")
        expect(page.locator("#ai")).to_contain_text("% malignant")
        return page, Read.objects.latest("pk").assignment.case

    return enter


def drawn(page):
    on_screen(page)
    panes = page.evaluate("[...drawn.values()]")
    return (sorted(each for pane in panes for each in pane[name]) for name in ("lines", "labels"))


def marks_of(case):
    return [mark for prediction in case.predictions.all() for mark in prediction.marks]


def finish_case(page):
    page.keyboard.press("h")
    assert not has_colour(page)
    page.wait_for_timeout(400)  # The room ignores an answer that follows the reveal at once.
    answer(page, "5")
    expect_case(page, 2)
    assert [each.values["birads"] for each in Answer.objects.order_by("pk")] == ["1", "5"]


def test_multiragnet_shows_contours_attention_and_similar_cases(read_with, monkeypatch):
    # So barely trained a decoder would otherwise outline nothing.
    monkeypatch.setattr("inference.multiragnet.network._RARE_LOGIT", 4.0)
    page, case = read_with("multiragnet-tiny")
    lines, _ = drawn(page)
    assert lines
    assert lines == sorted(len(mark["contour"]) for mark in marks_of(case))

    with_attention = on_screen(page)
    page.get_by_label("Heatmap opacity").fill("0")
    page.get_by_label("Heatmap opacity").blur()
    assert np.mean(with_attention != on_screen(page)) > 0.05

    page.keyboard.press("j")
    assert len(case.similar) == 6
    expect(page.locator("#similar figcaption")).to_have_text(
        [
            f"{diagnosis}Similarity to the {SIDES[each['side']]}: {each['similarity']:.2f}"
            for each in case.similar
            for diagnosis in ["Malignant" if each["malignant"] else "Not malignant"]
        ]
    )
    page.wait_for_function("() => [...document.images].every((image) => image.naturalWidth)")
    finish_case(page)


def test_the_cascade_shows_a_box_and_a_score_for_each_lesion_and_contours(read_with):
    page, case = read_with("cascade-tiny", {"segmentation.epochs": 30})
    (lines, labels), marks = drawn(page), marks_of(case)
    contours = [len(mark["contour"]) for mark in marks if mark["contour"]]
    assert contours
    assert lines == sorted([4] * len(marks) + contours)
    scores = ("under 1%" if m["score"] < 0.01 else f"{m['score']:.0%}" for m in marks)
    assert labels == sorted(f"mass {score}" for score in scores)
    expect(page.locator("#ai-similar")).to_be_hidden()
    finish_case(page)
