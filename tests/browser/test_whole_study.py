"""From an empty install to a downloaded workbook, through the pages, with real workers."""

import pandas as pd
from playwright.sync_api import expect

from benchmarks.harness.client import PASSWORD
from benchmarks.harness.processes import serving
from readerstudy.demo.phantom_files import write_phantoms
from tests.browser.actions import (
    answer,
    expect_case,
    follow,
    has_colour,
    press,
    sign_in,
    start_reading,
)
from tests.browser.uploading import import_folder

JOB_MS = 180_000
KEYS = {"ada": "1b52ac3b", "bo": "5a1c2b35"}
CATEGORIES = {"a": "4A", "b": "4B", "c": "4C"}


def test_a_whole_study(new_page, tmp_path):
    list(write_phantoms(tmp_path / "phantoms", patients=16, seed=5))
    with serving(tmp_path / "home") as server:
        coordinator = new_page(server["url"])
        set_up(coordinator)
        import_phantoms(coordinator, tmp_path / "phantoms")
        study = draw_cases(coordinator)
        train_on_the_others(coordinator)
        choose_design(coordinator, study)
        roles = {"ada": "Reader", "bo": "Reader", "eve": "Evaluator", "rae": "Researcher"}
        people = {
            name: invite(coordinator, new_page(server["url"]), name, role)
            for name, role in roles.items()
        }
        follow(coordinator, "Overview")
        expect(coordinator.get_by_text("Ready for 8 breasts")).to_be_visible(timeout=JOB_MS)
        press(coordinator, "Launch study")
        expect(coordinator.get_by_text("Launched. Readers")).to_be_visible()

        saw_ai = {name: read_everything(people[name], keys) for name, keys in KEYS.items()}
        answer_questionnaire(people["eve"])
        coordinator.reload()
        press(coordinator, "Lock data and see results")
        expect(coordinator.get_by_text("16 reads analysed, 0 missing")).to_be_visible()
        workbook = see_results(people["rae"], tmp_path / "results.xlsx")

    for name, (_, reads) in zip(KEYS, workbook["Reads"].groupby("reader"), strict=True):
        assert list(reads["birads"].astype(str)) == [CATEGORIES.get(key, key) for key in KEYS[name]]
        assert list(reads["arm"] == "assisted") == saw_ai[name]
        assert reads["seconds"].between(0.01, 30).all()
    assert workbook["Evaluators data"].iloc[0].tolist() == [6] * 26
    assert workbook["Cases"]["truth"].sum() == 2


def set_up(page):
    page.goto("/")
    page.get_by_label("Username").fill("admin")
    page.get_by_label("Password", exact=True).fill(PASSWORD)
    page.get_by_label("Password confirmation").fill(PASSWORD)
    press(page, "Create administrator")


def import_phantoms(page, folder):
    import_folder(page, "Phantoms", folder / "images", folder / "labels.csv")


def draw_cases(page):
    follow(page, "Studies")
    follow(page, "New study")
    page.get_by_label("Name").fill("Walk-through")
    page.get_by_role("button", name="Create study").dblclick()
    expect(page.get_by_role("button", name="Launch study")).to_be_disabled()
    study = page.url
    follow(page, "Draw the case list")
    page.get_by_label("Malignant", exact=True).fill("20")
    page.get_by_label("Not malignant").fill("2")
    press(page, "Draw cases")
    expect(page.get_by_text("is 12 short of 20")).to_be_visible()
    page.get_by_label("Malignant", exact=True).fill("2")
    press(page, "Draw cases")
    expect(page.get_by_text("Drew 4 cases")).to_be_visible()
    return study


def train_on_the_others(page):
    follow(page, "Models")
    follow(page, "Train a model")
    page.get_by_label("Name").fill("Tiny")
    page.locator("[name=preset][value=tiny]").check()
    press(page, "Start training")
    expect(page.get_by_text("Ready. Choose it")).to_be_visible(timeout=JOB_MS)
    expect(page.locator("dl.card")).to_contain_text("Training patients12")


def choose_design(page, study):
    page.goto(study)
    follow(page, "Design")
    page.get_by_label("AI model").select_option(label="Tiny")
    page.get_by_label("Crossover").check()
    page.get_by_label("Shuffled for each reader").check()
    page.get_by_label("Washout").fill("0")
    press(page, "Save and continue")
    follow(page, "Continue")
    page.get_by_label("Check the display").uncheck()
    for _ in ("room", "answers", "surveys", "analysis"):
        with page.expect_navigation():
            press(page, "Save and continue")


def invite(coordinator, page, username, role):
    form = coordinator.get_by_role("form", name="Invite somebody new")
    form.get_by_label("Username").fill(username)
    form.get_by_label("Reader").uncheck()
    form.get_by_label(role).check()
    press(coordinator, "Invite")
    expect(coordinator.get_by_role("status")).to_contain_text(f"Send {username}")
    page.goto(coordinator.locator("code.link").inner_text())
    page.get_by_label("New password", exact=True).fill(PASSWORD)
    page.get_by_label("New password confirmation").fill(PASSWORD)
    press(page, "Set password")
    sign_in(page, username)
    expect(page.get_by_text("Nothing to do yet")).to_be_visible()
    return page


def read_everything(page, keys):
    page.reload()
    follow(page, "Start reading")
    page.get_by_label("I agree").check()
    page.get_by_label("Breast radiologist").check()
    page.get_by_label("Years").fill("7")
    page.get_by_label("Exams that you read").fill("4000")
    press(page, "Join and start")
    saw_ai = []
    for position, key in enumerate(keys, start=1):
        if position in (1, 5):
            start_reading(page)
        expect_case(page, position)
        expect(page.locator(".pane span")).to_have_text(["R CC", "L CC", "R MLO", "L MLO"])
        saw_ai.append("% malignant" in page.locator("#ai").inner_text())
        assert has_colour(page) == saw_ai[-1]
        if saw_ai[-1]:
            page.keyboard.press("h")
            assert not has_colour(page)
            page.keyboard.press("h")
        answer(page, key)
    expect(page.get_by_text("You have finished")).to_be_visible()
    return saw_ai


def answer_questionnaire(page):
    page.reload()
    follow(page, "Answer the questionnaire")
    expect(page.get_by_role("radiogroup")).to_have_count(26)
    for pair in page.get_by_role("radiogroup").all():
        pair.get_by_role("radio", name="6").check()
    press(page, "Send answers")
    expect(page.get_by_text("Your answers are saved")).to_be_visible()


def see_results(page, path):
    page.reload()
    follow(page, "Walk-through")
    expect(page.locator(".lead")).to_contain_text("AUC was")
    # Stimulation has two items each way round, so answering 6 throughout cancels out.
    expect(page.locator("tr", has_text="Stimulation").locator("td").nth(2)).to_have_text("0.000")
    with page.expect_download() as download:
        follow(page, "Workbook")
    download.value.save_as(path)
    return pd.read_excel(path, sheet_name=None, engine="openpyxl")
