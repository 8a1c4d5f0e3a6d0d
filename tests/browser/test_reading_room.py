"""What can go wrong during a read, and that none of it loses or doubles an answer."""

import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from readerstudy.library.models import Patient
from readerstudy.reading import reads
from readerstudy.reading.deviations import reopen_read
from readerstudy.reading.models import Answer, Read
from readerstudy.studies.models import Case, CaseImage
from tests.browser.actions import answer, expect_case, on_screen, sign_in, start_reading
from tests.factories import boss, make_dataset, make_study, member

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def room(live_server, new_page):
    study = make_study(per_class=1, washout_days=28)
    page = new_page(live_server.url)
    page.clock.install()
    page.goto(f"/studies/{study.pk}/read/")
    sign_in(page, member(study).user.username)
    expect(page.get_by_text("0 of 4 read")).to_be_visible()
    assert not Read.objects.exists()
    start_reading(page)
    return page


def stored():
    return [(a.values.get("birads"), a.read.interruptions) for a in Answer.objects.order_by("pk")]


def test_enter_alone_answers_nothing_and_the_session_ends_at_the_washout(room):
    answer(room, "b")
    for _ in range(3):
        room.keyboard.press("Enter")
    expect_case(room, 2)
    expect(room.locator("#fields [aria-pressed=true]")).to_have_count(0)
    answer(room, "1")
    expect(room.get_by_text("The next case unlocks")).to_be_visible()
    assert stored() == [("4B", []), ("1", [])]


def test_a_reload_keeps_the_clock_and_the_choice(room):
    opened_at = Read.objects.get().opened_at
    room.keyboard.press("3")
    room.reload()
    expect_case(room, 1)
    expect(room.locator("#fields [aria-pressed=true]")).to_have_text("3")
    assert Read.objects.get().opened_at == opened_at


def test_an_answer_survives_an_outage_and_a_reload(room):
    room.route("**/answer/", lambda route: route.abort())
    answer(room, "5")
    expect(room.get_by_text("has not reached the server")).to_be_visible()
    room.reload()
    expect(room.get_by_text("has not reached the server")).to_be_visible()
    room.unroute("**/answer/")
    expect(room.get_by_text("1 of 4 read")).to_be_visible()
    ((birads, interruptions),) = stored()
    assert birads == "5"
    assert "connection" in interruptions


def test_a_lost_reply_does_not_double_the_answer(room):
    room.wait_for_load_state("networkidle")
    room.route("**/answer/", lambda route: (route.fetch(), route.abort()), times=1)
    answer(room, "2")
    expect_case(room, 2)
    assert stored() == [("2", ["connection"])]


def test_an_answer_survives_an_expired_sign_in(room):
    Session.objects.all().delete()
    answer(room, "c")
    room.get_by_role("link", name="Sign in again").click()
    sign_in(room, Read.objects.get().assignment.reader.user.username)
    expect(room.get_by_text("1 of 4 read")).to_be_visible()
    assert stored() == [("4C", ["connection"])]


def test_a_second_tab_cannot_overwrite(room):
    other = room.context.new_page()
    other.goto(room.url)
    expect_case(other, 1)
    answer(room, "1")
    expect_case(room, 2)
    answer(other, "5")
    expect(other.get_by_text("already has an answer")).to_be_visible()
    assert [birads for birads, _ in stored()] == ["1"]


def test_a_pause_blanks_the_images_even_after_a_reload(room):
    room.keyboard.press("p")
    expect(room.get_by_role("button", name="Resume")).to_be_visible()
    room.reload()
    expect(room.get_by_role("button", name="Resume")).to_be_visible()
    assert on_screen(room)[:200].max() == 0
    start_reading(room)
    assert on_screen(room)[:200].max() > 100
    assert Read.objects.get().paused_seconds > 0


def test_stopping_between_cases_leaves_the_next_unopened(room):
    room.keyboard.press("s")
    answer(room, "1")
    expect(room.get_by_text("1 of 4 read")).to_be_visible()
    assert Read.objects.count() == 1


def test_idleness_and_a_hidden_tab_are_reported(room):
    room.clock.fast_forward(130_000)
    room.evaluate("""() => {
        Object.defineProperty(document, "hidden", {value: true});
        document.dispatchEvent(new Event("visibilitychange"));
    }""")
    answer(room, "1")
    expect_case(room, 2)
    assert sorted(stored()[0][1]) == ["hidden", "idle"]


def test_what_is_sent_is_the_last_thing_chosen(room):
    room.keyboard.press("2")
    answer(room, "4")
    expect(room.locator(".field.asking")).to_be_visible()
    room.get_by_role("button", name="1", exact=True).click()
    room.get_by_role("button", name="5", exact=True).focus()
    room.keyboard.press("Enter")
    expect(room.locator("#fields [aria-pressed=true]")).to_have_text("5")
    assert stored() == []
    room.get_by_role("button", name="3", exact=True).click()
    room.keyboard.press("Enter")
    expect_case(room, 2)
    assert stored() == [("3", [])]


def hold_the_next_reply(page):
    page.wait_for_load_state("networkidle")
    held = []
    page.route("**/answer/", lambda route: held.append((route, route.fetch())), times=1)
    answer(page, "1")
    while not held:
        page.wait_for_timeout(20)
    return lambda: held[0][0].fulfill(response=held[0][1])


def test_a_slow_reply_marks_both_reads(room):
    release = hold_the_next_reply(room)
    room.clock.fast_forward(3000)
    release()
    expect_case(room, 2)
    answer(room, "2")
    expect(room.get_by_text("The next case unlocks")).to_be_visible()
    assert stored() == [("1", ["connection"]), ("2", ["connection"])]


def test_a_pause_asked_for_while_an_answer_travels_is_kept(room):
    release = hold_the_next_reply(room)
    room.keyboard.press("p")
    release()
    expect(room.get_by_role("button", name="Resume")).to_be_visible()
    assert Read.objects.latest("pk").paused_at


def test_the_back_button_and_a_double_click_change_nothing(room):
    room.keyboard.press("2")
    room.locator("#submit").dblclick()
    expect_case(room, 2)
    room.keyboard.press("3")
    room.locator("header a").click()
    room.go_back()
    expect_case(room, 2)
    expect(room.locator("#fields [aria-pressed=true]")).to_have_text("3")
    assert stored() == [("2", [])]


def test_a_draft_survives_a_crash(room, new_page, live_server):
    room.keyboard.press("c")
    reopened = new_page(live_server.url, storage_state=room.context.storage_state())
    address = room.url
    room.context.close()
    reopened.goto(address)
    expect_case(reopened, 1)
    reopened.keyboard.press("Enter")
    expect_case(reopened, 2)
    assert stored() == [("4C", ["connection"])]


def test_memory_stays_flat_over_200_cases(enter_room):
    study = make_study(make_dataset(patients=4), readers=1, design="separate", unit="breast")
    reader, cases = member(study), list(study.cases.all())
    # A case comes once in each arm, so the rest of the schedule is copies of these four.
    for position in range(5, 203):
        case = cases[position % 4]
        views, predictions = list(case.views.all()), list(case.predictions.all())
        patient = Patient.objects.create(pseudonym=position)
        copy = Case.objects.get(pk=case.pk)
        copy.pk, copy.number, copy.patient = None, position, patient
        copy.save()
        copy.predictions.set(predictions)
        CaseImage.objects.bulk_create(
            CaseImage(case=copy, image=v.image, place=v.place) for v in views
        )
        reader.assignments.create(case=copy, arm="assisted", session=1, position=position)
    page = enter_room(study)
    devtools = page.context.new_cdp_session(page)
    start_reading(page)

    def held():
        page.wait_for_load_state("networkidle")
        devtools.send("HeapProfiler.collectGarbage")
        heap = devtools.send("Runtime.getHeapUsage")
        counters = devtools.send("Memory.getDOMCounters")
        return (
            heap["usedSize"],
            heap["backingStorageSize"],
            counters["nodes"],
            counters["jsEventListeners"],
        )

    # From inside the page, since Playwright's own locators would hold on to what they find.
    read_until = """async (last) => {
        const shown = () => Number(document.querySelector("#progress").textContent.split(" ")[1]);
        const isAt = (n) => document.querySelector("#gate").hidden && shown() === n;
        for (let n = shown(); ; n++) {
            while (!isAt(n)) await new Promise((done) => setTimeout(done, 5));
            if (n === last) return;
            for (const key of ["1", "Enter"]) dispatchEvent(new KeyboardEvent("keydown", { key }));
        }
    }"""
    page.evaluate(read_until, 20)
    early = held()
    page.evaluate(read_until, 200)
    # One leaked case would hold 25 kB of pixels, 8 nodes and more than 10 listeners.
    allowed = (1_000_000, 500_000, 100, 100)
    assert [now - then < most for now, then, most in zip(held(), early, allowed, strict=True)] == [
        True
    ] * 4


def test_a_refused_answer_is_not_sent_again_when_the_read_is_reopened(room):
    assignment = Read.objects.get().assignment
    reads.answer(assignment, {"birads": "2"}, "from another tab")
    answer(room, "5")
    expect(room.get_by_text("already has an answer")).to_be_visible()
    reopen_read(assignment, "A second look", boss(assignment.reader.study))
    room.reload()
    start_reading(room)
    answer(room, "3")
    expect(room.locator("#progress")).to_contain_text("Case 2 of")
    assert [birads for birads, _ in stored()] == ["2", "3"]


def test_a_sitting_that_starts_on_an_open_case_gets_its_display_check_next(live_server, new_page):
    study = make_study(checks_display=True)
    reads.open_read(member(study).assignments.first())
    page = new_page(live_server.url)
    page.goto(f"/studies/{study.pk}/read/")
    sign_in(page, member(study).user.username)
    expect_case(page, 1)
    answer(page, "1")
    page.get_by_role("button", name="Continue").click()
    expect(page.get_by_text("Check your display")).to_be_visible()
    assert Read.objects.count() == 1
