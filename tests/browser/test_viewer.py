"""What is on the screen, measured from screenshots."""

import base64
from datetime import date

import numpy as np
import pytest
from playwright.sync_api import expect

from readerstudy.ai.models import Prediction
from readerstudy.library.joining import place_box
from readerstudy.library.models import Exam, Image, Lesion
from readerstudy.library.pixels import render
from tests.browser.actions import on_screen, sign_in, start_reading
from tests.factories import (
    breast_pixels,
    dicom_file,
    import_files,
    make_dataset,
    make_study,
    make_user,
    member,
    plant_model,
)

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def view(live_server, new_page):
    def show(pixels, density=1, **header):
        user = make_user()
        import_files({"image": dicom_file(pixels, **header)}, actor=user)
        page = new_page(live_server.url, device_scale_factor=density)
        page.goto(f"/library/exams/{Exam.objects.get().pk}/")
        sign_in(page, user.username)
        expect(page.locator(".pane span")).to_have_text("L CC")
        return page

    return show


def grey(page):
    expect(page.locator(".pane span")).not_to_contain_text("loading")
    screen = on_screen(page)[..., 0]
    screen[: len(screen) // 16] = 0  # The label.
    return screen


def trimmed(pixels):
    rows, columns = np.nonzero(pixels)
    return pixels[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]


def centroid(weights):
    return [np.average(at, weights=weights) for at in np.indices(weights.shape)]


def drag(page, x, y, button):
    page.mouse.move(600, 400)
    page.mouse.down(button=button)
    page.mouse.move(600 + x, 400 + y, steps=3)
    page.mouse.up(button=button)


@pytest.mark.parametrize("density", [1, 2])
def test_at_actual_size_the_screen_is_the_servers_rendering(view, density):
    pixels = breast_pixels(0, shape=(301, 203), highest=60000)
    page = view(
        pixels,
        density,
        VOILUTFunction="SIGMOID",
        WindowCenter=40000,
        WindowWidth=30000,
        PixelPaddingValue=0,
    )
    page.keyboard.press("z")
    expected = render(Exam.objects.get().dataset.images.get(), at_least_rows=301)
    assert np.array_equal(trimmed(grey(page)), trimmed(expected))


def test_narrowing_the_window_reveals_depth_beyond_eight_bits(view):
    pixels = np.zeros((200, 200), dtype=np.uint16)
    pixels[20:100, :150], pixels[100:180, :150], pixels[0, 0] = 32780, 32880, 65535
    page = view(pixels, WindowCenter=32768, WindowWidth=65536)

    def contrast():
        screen = grey(page)
        return screen[500, 100] - screen[200, 100]

    assert contrast() == 0
    drag(page, -580, 0, "right")
    assert contrast() >= 3
    page.keyboard.press("r")
    assert contrast() == 0


def test_zoom_holds_the_tissue_under_the_pointer_and_pan_follows_it(view):
    pixels = (breast_pixels(0, shape=(600, 400)) > 0) * np.uint16(1000)
    pixels[200:210, 150:160] = 4000
    page = view(pixels)
    before = grey(page) > 200
    row, column = centroid(before)
    page.mouse.move(column, row + page.locator("#stage").bounding_box()["y"])
    page.mouse.wheel(0, -500)
    page.wait_for_timeout(100)
    zoomed = grey(page) > 200
    assert zoomed.sum() > 4 * before.sum()
    assert centroid(zoomed) == pytest.approx([row, column], abs=3)
    drag(page, 70, 40, "left")
    assert centroid(grey(page) > 200) == pytest.approx(np.add(centroid(zoomed), [40, 70]), abs=1)


def test_every_speck_is_visible_in_the_fitted_view(view):
    pixels = np.zeros((4096, 3328), dtype=np.uint16)
    pixels[:, :2600] = 1500
    specks = [(row, column) for row in range(500, 3900, 301) for column in range(100, 2500, 203)]
    for row, column in specks:
        pixels[row : row + 3, column : column + 3] = 3400
    screen = grey(view(pixels))
    scale = len(screen) / 4096
    for row, column in (np.rint(np.array(specks) * scale)).astype(int):
        assert (
            screen[row - 2 : row + 3, column - 2 : column + 3].max()
            > screen[row + 12, column + 12] + 1
        )


def test_a_heatmap_covers_its_box_on_both_sides(live_server, new_page):
    study = make_study(per_class=1, design="separate")
    member(study).assignments.update(arm="assisted")
    hot = {
        "rows": 1,
        "columns": 1,
        "values": base64.b64encode(b"\xff").decode(),
        "box": [0.25, 0.5, 0.5, 0.75],
    }
    Prediction.objects.update(heatmaps={"CC": hot})
    page = new_page(live_server.url)
    page.goto(f"/studies/{study.pk}/read/")
    sign_in(page, member(study).user.username)
    start_reading(page)
    for side in "RL":
        screen = on_screen(page, f".pane[data-side={side}]")[40:]
        tissue = np.argwhere(screen[..., 2] > 40)
        heat = np.argwhere(screen[..., 0] > screen[..., 2] + 30)
        # In the 96 × 64 image the breast spans rows 5 to 92, and starts at column 0 or ends at 64.
        scale = (np.ptp(tissue[:, 0]) + 1) / 87
        left = 0 if side == "L" else screen.shape[1] - 64 * scale
        top = tissue[:, 0].min() - 5 * scale
        corners = [top + 48 * scale, left + 16 * scale, top + 72 * scale, left + 32 * scale]
        assert [*heat.min(axis=0), *heat.max(axis=0)] == pytest.approx(corners, abs=scale)


@pytest.mark.parametrize(("spacing", "expected"), [([0.07] * 2, "7.0 mm"), (None, "100 px")])
def test_the_ruler_measures_millimetres_or_else_pixels(view, spacing, expected):
    page = view(breast_pixels(0, shape=(600, 400)), ImagerPixelSpacing=spacing, PixelSpacing=None)
    page.evaluate("""() => {
        const { fillText } = CanvasRenderingContext2D.prototype;
        CanvasRenderingContext2D.prototype.fillText = function (text, ...at) {
            window.written = text;
            fillText.call(this, text, ...at);
        };
    }""")
    page.keyboard.press("z")
    page.keyboard.press("e")
    on_screen(page)
    drag(page, 60, 80, "left")
    on_screen(page)
    assert page.evaluate("written") == expected


def test_a_typed_window_is_the_standards_linear_function(view):
    pixels = np.tile(np.arange(1000, dtype=np.uint16) * 4, (300, 1))
    page = view(pixels, WindowCenter=2000, WindowWidth=4000, PatientOrientation=["A", "R"])
    page.keyboard.press("z")
    page.keyboard.press("w")
    page.get_by_label("Centre").fill("1000")
    page.get_by_label("Width").fill("400")
    row = grey(page)[400]
    start = np.flatnonzero(row)[0]
    expected = np.clip((pixels[0].astype(float) - 1000) / 400 + 0.5, 0, 1) * 255
    assert row[start : start + 150] == pytest.approx(expected[201:351], abs=3)


def test_the_quadrants_and_the_glass_show_every_part_at_full_resolution(view):
    pixels = np.zeros((1500, 2000), dtype=np.uint16)
    pixels[:, :1900] = 1000
    corners = [(row, column) for row in (120, 750, 1480) for column in (10, 950, 1880)]
    for at, (row, column) in enumerate(corners):
        pixels[row : row + 2, column : column + 2] = 1500 + 200 * at
    page = view(pixels)
    rendered = render(Exam.objects.get().dataset.images.get(), 1500)
    dots = {rendered[corner] for corner in corners}
    assert len(dots) == 9
    page.keyboard.press("g")
    scale = page.locator("#stage").bounding_box()["height"] / 1500
    page.mouse.move(950 * scale, 42 + 750 * scale)
    expect(page.locator(".lens span")).to_have_text("L CC")
    assert sorted(dots)[4] in on_screen(page, ".lens")[150:230, 150:230]
    page.keyboard.press("g")
    seen = set()
    for part in range(1, 7):
        page.keyboard.press("q")
        expect(page.locator("#caption")).to_have_text(f"Part {part} of 6")
        seen |= set(np.unique(grey(page)))
    assert dots <= seen


def test_a_lesion_and_an_ai_box_follow_a_flipped_and_cropped_image(view):
    # Stored with its chest wall on the wrong side, inside a wide black border.
    pixels = np.zeros((900, 900), dtype=np.uint16)
    pixels[200:700, 500:] = (breast_pixels(0, "R", (500, 400)) > 0) * 1000
    pixels[400:440, 700:760] = 3000
    page = view(pixels, PatientOrientation=["P", "R"])
    image = Exam.objects.get().dataset.images.get()
    box = place_box(image, (700, 400, 760, 440))
    mark = {"view": "CC", "box": box, "contour": [], "kind": "", "score": None}
    model = plant_model(image.dataset)
    Prediction.objects.update(marks=[mark], heatmaps={})
    bright = np.argwhere(grey(page) > 200)
    expected = [*bright.min(axis=0), *bright.max(axis=0)]
    assert bright[:, 1].mean() < 640

    def drawn(address, channel):
        page.goto(address)
        expect(page.locator(".pane span")).to_have_text("L CC")
        screen = on_screen(page)[40:-60]
        found = np.argwhere(screen[..., channel] > screen[..., 2] + 40) + np.array([40, 0])
        return [*found.min(axis=0), *found.max(axis=0)]

    address = page.url
    assert drawn(f"{address}?model={model.pk}", 0) == pytest.approx(expected, abs=2)
    Lesion.objects.create(image=image, box=box)
    assert drawn(address, 1)[1::2] == pytest.approx(expected[1::2], abs=2)


def test_layouts_priors_and_two_portrait_monitors(enter_room):
    dataset = make_dataset(patients=4)
    exams = list(dataset.exams.order_by("pk"))
    for at, exam in enumerate(exams):
        changes = {"patient": exams[at // 2 * 2].patient, "date": date(2020 + at % 2, 1, 1)}
        Exam.objects.filter(pk=exam.pk).update(**changes)
    for spot in Image.objects.filter(breast__malignant=True, view="CC"):
        spot.pk, spot.pixel_hash, spot.tags = None, f"spot {spot.pk}", ["spot"]
        spot.save()
    strata = [{"where": {"truth": "malignant"}, "count": 2}]
    study = make_study(
        dataset, strata=strata, shows_prior=True, extra_images=["spot"], primary_endpoint="time"
    )
    page = enter_room(study, viewport={"width": 2400, "height": 1600})
    start_reading(page)

    def hung():
        on_screen(page)
        panes = [
            (pane.bounding_box(), pane.inner_text()) for pane in page.locator(".pane:visible").all()
        ]
        assert not any(box["x"] < 1199 < 1201 < box["x"] + box["width"] for box, _ in panes)
        return [text for box, text in sorted(panes, key=lambda pane: (pane[0]["y"], pane[0]["x"]))]

    assert hung() == ["R CC", "L CC", "R MLO", "L MLO", "L CC · Spot compression"]
    for expected in (["R CC", "L CC", "R MLO", "L MLO"], ["R CC", "L CC"]):
        page.keyboard.press("l")
        assert hung() == expected
    page.keyboard.press("o")
    page.wait_for_load_state("networkidle")
    prior = " · prior, 12 months earlier"
    assert hung() == [f"R CC{prior}", "R CC", "L CC", f"L CC{prior}"]
