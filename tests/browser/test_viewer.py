"""What is on the screen, measured from screenshots."""

import base64

import numpy as np
import pytest
from playwright.sync_api import expect

from readerstudy.ai.models import Prediction
from readerstudy.library.models import Exam
from readerstudy.library.pixels import render
from tests.browser.actions import on_screen, sign_in, start_reading
from tests.factories import breast_pixels, dicom_file, import_files, make_study, make_user, member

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
