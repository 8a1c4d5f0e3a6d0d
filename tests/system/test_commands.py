import io
import json

import numpy as np
import pytest
from django.core.management import CommandError, call_command
from PIL import Image

from benchmarks.harness.processes import run
from tests.factories import breast_pixels, dicom_file


def command(*arguments):
    output = io.StringIO()
    call_command(*map(str, arguments), "--json", stdout=output)
    return json.loads(output.getvalue())


def test_render_writes_the_hung_image(tmp_path):
    pixels = breast_pixels(0)
    (tmp_path / "image").write_bytes(
        dicom_file(pixels[:, ::-1], PatientOrientation=r"P\R", WindowCenter=128, WindowWidth=256)
    )
    command("render", tmp_path / "image", tmp_path / "out.png")
    assert np.array_equal(Image.open(tmp_path / "out.png"), pixels)


def test_analyze_and_ueq_need_no_database(data):
    (difference,) = command("analyze", data / "mrmc/vandyke.csv")["differences"]
    assert (difference["a"], difference["b"], round(difference["p"], 7)) == ("1", "2", 0.0516657)
    scales = command("ueq", data / "ueq/response-sets/synthetic-table6.csv")["scales"]
    assert scales["dependability"]["benchmark"] == "above_average"


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["analyze", "absent.csv"], "cannot be read"),
        (["import_images", "absent", "--dataset", "D"], "does not exist"),
        (["export", "Absent", "out"], "No study is named"),
        (["serve", "--host", "0.0.0.0"], "--plain-http"),
        (["worker", "tpu"], "The queues are"),
    ],
)
def test_bad_input_gets_one_clear_message(arguments, message):
    with pytest.raises(CommandError, match=message):
        command(*arguments)


def test_a_failing_command_exits_with_one_line(tmp_path):
    finished = run(tmp_path, "render", __file__, tmp_path / "out.png")
    assert (finished.returncode, finished.stdout) == (1, "")
    assert finished.stderr == "CommandError: It is not a DICOM, PNG, JPEG, TIFF or PGM image.\n"
