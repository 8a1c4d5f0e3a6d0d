"""From files on a coordinator's disk to a corrected library."""

import pytest
from playwright.sync_api import expect

from readerstudy.jobs import running
from readerstudy.library.models import Image, Upload
from readerstudy.library.pixels import read_level
from tests.browser.actions import follow, press, sign_in
from tests.browser.uploading import upload
from tests.factories import breast_pixels, make_user, picture_file
from tests.library.samples import scan, truths, write


@pytest.mark.django_db(transaction=True)
def test_import_review_and_correct(live_server, new_page, tmp_path):
    files = {
        "export/1": scan(0, "42", BurnedInAnnotation="YES"),
        "export/2": scan(1, "42", "R"),
        "export/3": "No image",
        "labels.csv": "Nr;side;birads;Name\n42;L;4;Ann Lee\n42;R;1;Ann Lee\n",
    }
    write(tmp_path, files)
    make_user(is_superuser=True)
    page = new_page(live_server.url)
    page.goto("/library/")
    sign_in(page, make_user(can_coordinate=True).username)
    upload(page, "Set", tmp_path / "export", tmp_path / "labels.csv")
    expect(page.get_by_role("button", name="Import")).to_be_disabled()
    expect(page.get_by_label("Name", exact=True)).to_have_value("ignore")
    page.get_by_label("Nr").select_option("patient")
    page.get_by_label("A plain 4 is").select_option("malignant")
    expect(page.locator("dl")).to_contain_text("Malignant rows1")
    press(page, "Import")
    expect(page.get_by_label("Progress")).to_be_attached()
    running.run(Upload.objects.get().job_id)
    expect(page.locator("dl")).to_contain_text("Images added2")
    press(page, "Dismiss and open the dataset")
    assert truths("attributes") == [(True, {}), (False, {})]

    follow(page, "1 image is held for review")
    follow(page, "L CC Held")
    box = page.locator("#picture").bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"] - 10, box["y"] - 10)
    page.mouse.up()
    page.locator("#id_blanking-reason").fill("A name")
    press(page, "Blank region")
    page.get_by_label("Hold it back").uncheck()
    expect(page.get_by_text("the earlier image erased")).to_be_visible()
    page.locator("#id_review-reason").fill("No text is left")
    press(page, "Save")
    expect(page.get_by_text("Saved.")).to_be_visible()
    image = Image.objects.get(breast__side="L")
    assert not image.is_held
    assert not read_level(image, 0)[:48, :32].any()
    assert read_level(image, 0)[50, :32].all()

    page.get_by_role("link", name="← Exam").click()
    page.locator("#id_L-truth").select_option("benign")
    page.locator("#id_L-truth_source").select_option("pathology")
    page.locator("#id_L-reason").fill("Core biopsy")
    press(page, "Correct left breast")
    expect(page.get_by_role("row", name="Core biopsy")).to_contain_text("malignant: no")
    assert truths() == [False, False]


@pytest.mark.django_db(transaction=True)
def test_a_forgotten_sheet_needs_no_second_upload(live_server, new_page, tmp_path):
    sheet = "file,patient,side,view,truth\na.png,1,L,CC,malignant\n"
    write(tmp_path, {"a.png": picture_file(breast_pixels(0)), "labels.csv": sheet})
    user, page = make_user(is_superuser=True), new_page(live_server.url)
    page.goto("/library/")
    sign_in(page, user.username)

    def import_and_wait():
        press(page, "Import")
        expect(page.locator(".job")).to_be_visible()
        running.run(Upload.objects.get().job_id)
        expect(page.get_by_text("Images added")).to_be_visible()

    upload(page, "Set", tmp_path)
    expect(page.get_by_text("the 1 file that is not DICOM will be set aside")).to_be_visible()
    import_and_wait()
    assert truths() == []
    press(page, "Change the sheets and import again")
    page.get_by_role("button", name="labels.csv").click()
    expect(page.get_by_text("Malignant rows")).to_be_visible()
    import_and_wait()
    expect(page.get_by_role("heading", name="Set aside")).to_have_count(0)
    assert truths() == [True]
