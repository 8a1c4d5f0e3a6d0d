import pytest

from readerstudy.library.models import Image
from readerstudy.library.overview import totals
from readerstudy.library.pixels import render
from tests.factories import import_files

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(
    ("folder", "sheet", "patients", "images"),
    [("cbis-ddsm", None, 1, 4), ("rsna", "train.csv", 2, 7)],
)
def test_real_exams_hang_back_to_back_on_black(data, folder, sheet, patients, images):
    root = data / "mammograms/dicom" / folder
    files = {str(path.relative_to(root)): path.read_bytes() for path in root.rglob("*.dcm")}
    dataset, report = import_files(files, sheet and (root / sheet).read_text())
    assert report.rejected == []
    assert [totals(dataset)[name] for name in ("patients", "exams", "images")] == [
        patients,
        patients,
        images,
    ]
    for image in Image.objects.all():
        grey = render(image, 100)
        middle = grey[len(grey) // 3 : -len(grey) // 3, :: -1 if image.breast.side == "R" else 1]
        assert middle[:, :20].mean() > 40
        assert middle[:, -40:-20].mean() < 10
