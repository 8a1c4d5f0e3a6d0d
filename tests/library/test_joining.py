from datetime import date

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from readerstudy.imaging.hanging import Turn
from readerstudy.library.joining import Index, NoMatchError, Reference, place_box
from readerstudy.library.models import Image
from readerstudy.library.pixels import read_level
from tests.factories import breast_pixels, dicom_file, import_files
from tests.library.samples import scan

TURNS = st.builds(Turn, st.booleans(), st.booleans(), st.booleans())


@pytest.fixture
def index(db):
    old = {"StudyInstanceUID": "1.1", "AccessionNumber": "A1", "StudyDate": "20190301"}
    new = {"StudyInstanceUID": "1.2", "AccessionNumber": "A2", "StudyDate": "20210301"}
    files = {
        "2019/LCC.dcm": scan(0, "007", SOPInstanceUID="1.1.1", **old),
        "2021/LCC.dcm": scan(1, "007", SOPInstanceUID="1.2.1", **new),
        "2021/RCC.dcm": scan(2, "007", "R", SOPInstanceUID="1.2.2", **new),
    }
    return Index([import_files(files)[0]])


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        (Reference(file=r"D:\export\2019\lcc.png"), [0]),
        (Reference(file="LCC"), [0, 1]),
        (Reference(file="LCC", accession="a2"), [1]),
        (Reference(file="1.2.2"), [2]),
        (Reference(file="RCC", patient="008"), []),
        (Reference(file="RCC", exam="1.1"), []),
        (Reference(exam="1.2"), [1, 2]),
        (Reference(exam="A2", side="R"), [2]),
        (Reference(patient="007", side="L"), [0, 1]),
        (Reference(patient="7", side="L"), []),
        (Reference(patient="007", date=date(2019, 3, 1)), [0]),
        (Reference(date=date(2019, 3, 1), side="L"), []),
    ],
)
def test_rows_find_images_by_their_original_names(index, row, expected):
    images = list(Image.objects.all())
    assert index.images(row) == [images[at] for at in expected]


def test_a_row_that_fits_several_is_never_given_one_of_them(index):
    assert index.exam(Reference(accession="A2")) == Image.objects.last().breast.exam
    with pytest.raises(NoMatchError, match="more than one breast"):
        index.breast(Reference(accession="A2"))


@pytest.mark.django_db
@pytest.mark.parametrize("orientation", [r"A\R", r"P\L", r"R\A", r"L\P"])
def test_a_box_stays_on_its_pixels(orientation):
    pixels = breast_pixels(0, highest=3000)
    pixels[10:30, 5:15] = 4000
    import_files({"x": dicom_file(pixels, PatientOrientation=orientation)})
    image = Image.objects.get()
    rows, columns = np.nonzero(read_level(image, 0) == 4000)
    placed = np.multiply(place_box(image, (5, 10, 15, 30)), [image.columns, image.rows] * 2)
    expected = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
    assert placed == pytest.approx(expected, abs=0.001)


@given(TURNS, TURNS)
def test_two_turns_are_one(first, second):
    pixels = np.arange(6).reshape(2, 3)
    assert np.array_equal(first.then(second).apply(pixels), second.apply(first.apply(pixels)))
