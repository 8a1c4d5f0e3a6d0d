import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import center_of_mass

from inference.framing import Frame, fill, trace
from inference.tissue import crop_to_breast
from inference.windows import Window


def centre_of(values):
    return np.add(center_of_mass(values), 0.5)[::-1]


@pytest.mark.parametrize("mirrored", [False, True])
def test_a_point_follows_its_pixels_into_the_frame_and_back(mirrored):
    image = np.zeros((400, 300), dtype=np.uint8)
    image[50:350, 100:280] = 80
    image[114:126, 234:246] = 255
    frame = Frame.fit(*crop_to_breast(image), (128, 128), mirrored=mirrored)
    spot = np.maximum(frame.pixels.astype(float) - 80, 0)
    assert frame.to_frame([0.8, 0.3])[0] == pytest.approx(centre_of(spot), abs=0.1)
    assert frame.to_image(centre_of(spot))[0] == pytest.approx([0.8, 0.3], abs=0.002)
    over = frame.over_breast(spot)
    assert centre_of(over) / over.shape[::-1] == pytest.approx([140 / 180, 70 / 300], abs=0.005)


@given(st.floats(0.4, 2), st.floats(-180, 180), st.booleans())
def test_a_window_moves_points_as_it_moves_pixels(zoom, degrees, flipped):
    image = np.zeros((80, 100), dtype=np.uint8)
    image[30:38, 50:60] = 255
    window = Window.around((50, 40), (64, 72), zoom, degrees, flipped=flipped)
    moved = window.move(np.array([55, 34]))
    assert centre_of(window.cut(image)) == pytest.approx(moved, abs=0.1)
    assert window.move_back(moved) == pytest.approx([55, 34])


def test_a_traced_mask_fills_back_to_itself():
    mask = np.zeros((40, 50), dtype=bool)
    mask[5:20, 10:30] = mask[30:34, 40:45] = True
    large, small = trace(mask)
    assert np.ptp(large, axis=0) == pytest.approx([20, 15], abs=0.6)
    assert np.array_equal(fill([large, small], mask.shape), mask)
