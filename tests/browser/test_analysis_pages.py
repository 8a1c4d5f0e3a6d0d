import pytest
from playwright.sync_api import expect

from benchmarks.harness.client import PASSWORD
from evaluation import mrmc
from tests.browser.actions import press, sign_in
from tests.evaluation.mrmc_data import as_csv, study
from tests.factories import make_user

DROP = """(text) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], "reads.csv"));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


@pytest.mark.django_db(transaction=True)
def test_a_dropped_file_is_analysed_again_as_options_change(new_page, live_server):
    user, reads = make_user(), study(cases=30)
    user.set_password(PASSWORD)
    user.save()
    page = new_page(live_server.url)
    page.goto("/analyze/")
    sign_in(page, user.username)
    page.wait_for_url("/analyze/")

    page.evaluate(DROP, as_csv(reads).decode())
    result = page.locator("#result")
    expect(result).to_contain_text(f"{mrmc.analyze(reads).differences[0].test.p:.4f}")
    for label in ("MRMCaov", "RJafroc"):
        with page.expect_download() as download:
            press(page, label)
        assert len(mrmc.read_ratings(download.value.path().read_bytes())) == len(reads)
    page.get_by_label("Figure of merit").select_option("log_time")
    expect(result).to_contain_text("Ratio of geometric means")

    page.goto("/plan/")
    page.get_by_label("Endpoint").select_option("time")
    expect(page.get_by_label("Change with AI")).to_have_attribute("placeholder", "-6")
    expect(result).to_contain_text("changes the result by -6")
