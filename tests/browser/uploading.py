"""Importing through the pages, as a coordinator does."""

from playwright.sync_api import expect

from tests.browser.actions import press


def upload(page, dataset, folder=None, labels=None, pathology=None):
    """From a page that links to the import form, as far as the preview."""
    page.get_by_role("link", name="Import images").or_(
        page.get_by_role("link", name="Add images or sheets")
    ).first.click()
    page.get_by_label("Dataset").fill(dataset)
    chosen = {"A folder of images": folder, "Label sheet": labels, "Pathology sheet": pathology}
    for label, files in chosen.items():
        if files:
            page.get_by_label(label).set_input_files(files)
    press(page, "Upload and preview")
    expect(page.get_by_role("heading", name="Preview")).to_be_visible(timeout=60_000)


def import_folder(page, dataset, folder, labels=None, timeout_ms=180_000):
    """With a worker running. Ends on the dataset's page."""
    upload(page, dataset, folder, labels)
    press(page, "Import")
    expect(page.get_by_text("Images added")).to_be_visible(timeout=timeout_ms)
    press(page, "Dismiss and open the dataset")
