import io
import re
import zipfile
from collections import Counter

import pytest
from django.contrib.sessions.models import Session
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.urls import reverse
from hypothesis import given
from hypothesis import strategies as st

from evaluation import ueq
from evaluation.errors import InputError
from readerstudy.audit.models import Event
from readerstudy.surveys import managing
from readerstudy.surveys.anonymity import hide_small_groups
from readerstudy.surveys.findings import compare, findings_of
from readerstudy.surveys.responding import respond, simulate_survey, ticket_of
from tests.factories import make_user

CONSISTENT = [2 if item.reversed else 6 for item in ueq.load_questionnaire().items]


@pytest.fixture
def owner(db):
    return make_user(can_coordinate=True)


def short_survey(owner, **settings):
    return managing.create_survey(owner, questionnaire_name="ueq-s", **settings)


def fields(answer):
    return {f"item{n}": answer for n in range(1, 9)}


def test_a_draft_survives_and_the_first_full_answers_stay_for_good(client, owner):
    survey, evaluator = short_survey(owner), make_user()
    managing.invite(survey, [evaluator.username.upper()], owner)
    client.force_login(evaluator)
    path = reverse("survey-answer", args=[survey.pk])
    assert path in client.get("/").text
    assert client.post(path, {"item1": 3, "item2": 8}).text.count("Not answered yet") == 7
    page = client.get(path).text
    assert (page.count(" checked"), page.count("Not answered yet")) == (1, 0)
    pages = [client.post(path, fields(answer), follow=True).text for answer in (2, 2, 5)]
    assert ["are saved" in page for page in pages] == [True, True, False]
    assert "first answers were kept" in pages[2]
    assert survey.responses.get().answers == [2] * 8


def test_a_link_takes_one_response_and_none_after_closing(client, owner):
    survey = short_survey(owner)
    managing.make_links(survey, 2, owner)
    first, second = (reverse("survey-link", args=[each.token]) for each in survey.tickets.all())
    for answer in (6, 1):
        client.post(first, fields(answer))
    managing.close_survey(survey, owner)
    assert "has closed" in client.post(second, fields(3)).text
    assert survey.responses.get().answers == [6] * 8


def test_nothing_stored_links_an_anonymous_response_to_a_person(client, owner):
    survey = short_survey(owner, is_anonymous=True, extras=["background", "comment"])
    people = [make_user() for _ in range(7)]
    managing.invite(survey, [each.username for each in people], owner)
    path = reverse("survey-answer", args=[survey.pk])
    for answer, person in enumerate(people, start=1):
        client.force_login(person)
        stored = [list(model.objects.values()) for model in (Session, Event)]
        extras = {"comment": f"I am {8 - answer}", "language": "fa", "profession": "Radiologist"}
        extras |= {"profession": "Other"} if answer == 1 else {}
        client.post(path, fields(answer) | extras | {"keep": "quietly"})
        assert ticket_of(survey, person).draft == {}
        client.post(path, fields(answer) | extras, follow=True)
        assert [list(model.objects.values()) for model in (Session, Event)] == stored
    assert set(survey.responses.values_list("ticket", "comment", "language")) == {(None, "", "")}
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            keys = cursor.execute("SELECT id FROM surveys_response ORDER BY rowid").fetchall()
            assert keys == sorted(keys)
        else:
            cursor.execute("SELECT count(DISTINCT xmin::text) FROM surveys_response")
            assert cursor.fetchone() == (1,)

    client.force_login(owner)
    results = reverse("survey-results", args=[survey.pk])
    assert "once it is closed" in client.get(results, {"download": "csv"}).text
    assert "answered)" not in client.get(reverse("survey", args=[survey.pk])).text
    managing.close_survey(survey, owner)
    findings = findings_of(survey)
    assert sorted(findings.responses.answers[0]) == list(range(1, 8))
    assert survey.anonymous_comments == [f"I am {n}" for n in range(1, 8)]
    assert findings.backgrounds == [{}] * 7
    assert not survey.tickets.filter(is_used=True).exists()


@given(
    st.lists(
        st.tuples(st.sampled_from(["a", "a", "b", ""]), st.sampled_from("xxy")),
        min_size=5,
        max_size=60,
    )
)
def test_every_background_left_is_shared_by_five(people):
    backgrounds = [{"profession": one, "experience": other} for one, other in people]
    hide_small_groups(backgrounds)
    assert min(Counter(tuple(each.items()) for each in backgrounds).values()) >= 5


def test_groups_of_five_keep_their_background():
    backgrounds = [{"profession": name} for name in "aaaaaabbbbbcccdd"]
    hide_small_groups(backgrounds)
    assert "".join(each.get("profession", "-") for each in backgrounds) == "aaaaaabbbbb-----"


def test_too_few_anonymous_responses_are_not_shown(owner):
    survey = short_survey(owner, is_anonymous=True)
    simulate_survey(survey, [make_user(), make_user()], 0)
    with pytest.raises(InputError, match="fewer than 3"):
        findings_of(survey)


@pytest.mark.parametrize("is_anonymous", [False, True])
def test_only_named_responses_pair(owner, is_anonymous):
    people = [make_user() for _ in range(3)]
    surveys = [short_survey(owner, is_anonymous=is_anonymous) for _ in range(2)]
    for seed, survey in enumerate(surveys):
        simulate_survey(survey, people, seed)
    assert compare(*map(findings_of, surveys), ("a", "b")).is_paired != is_anonymous


def test_an_exclusion_needs_a_reason_and_is_recorded(client, owner):
    survey = short_survey(owner, title="<b>$x", extras=["comment"])
    for answer in (4, 5, 6):
        respond(ticket_of(survey, make_user()), [answer] * 8, comment="<script>x")
    client.force_login(owner)
    path = reverse("survey-results", args=[survey.pk])
    page = client.post(path, {"excludes": "on"}).text
    assert "needs a reason" in page
    assert "Responses analysed: 3. Flagged as suspicious and kept: 1." in page
    assert "<script>x" not in page
    client.post(path, {"excludes": "on", "reason": "As planned"})
    assert Event.objects.latest("pk").details["new"]["exclusion_reason"] == "As planned"
    survey.refresh_from_db()
    assert findings_of(survey).report().analysis.scales["overall"].mean == 1.5
    document = client.get(path, {"download": "docx"}).getvalue()
    assert b"As planned" in zipfile.ZipFile(io.BytesIO(document)).read("word/document.xml")


def test_an_import_is_previewed_stored_once_and_exported_unchanged(client, owner, data):
    survey = managing.create_survey(owner)
    client.force_login(owner)
    content = (data / "ueq/samples/german-term-headers.csv").read_bytes()

    def send(**more):
        upload = {"file": SimpleUploadedFile("a.csv", content)}
        return client.post(reverse("survey-import", args=[survey.pk]), upload | more).text

    preview = send()
    assert "kreativ_phantasielos" in preview
    assert not survey.responses.exists()
    digest = re.search(r'name="previewed" value="(\w+)"', preview)[1]
    send(previewed=digest)
    assert "already been imported" in send(previewed=digest)
    assert {n: g.respondents for n, g in findings_of(survey).report("group").groups.items()} == {
        "1": 103,
        "2": 94,
    }
    exported = client.get(reverse("survey-results", args=[survey.pk]), {"download": "csv"})
    ours, theirs = (ueq.read_responses(each) for each in (exported.getvalue(), content))
    assert managing.digest(ours) == managing.digest(theirs)


@pytest.mark.parametrize("is_anonymous", [False, True])
def test_a_file_read_the_wrong_way_round_can_be_removed_and_is_never_doubled(owner, is_anonymous):
    survey = managing.create_survey(owner, is_anonymous=is_anonymous)
    sheet = "\n".join(
        ",".join(map(str, row)) for row in (range(1, 27), [6] * 26, [7] * 26)
    ).encode()
    wrong, right = (ueq.read_responses(sheet, ueq.Layout(polarity=p)) for p in ueq.POLARITIES)
    managing.import_responses(survey, wrong, owner)
    with pytest.raises(InputError, match="already been imported"):
        managing.import_responses(survey, right, owner)
    managing.invite(survey, [owner.username], owner)
    respond(ticket_of(survey, owner), answers=[4] * 26)
    managing.remove_imported(survey, owner)
    managing.import_responses(survey, right, owner)
    managing.close_survey(survey, owner)
    means = findings_of(survey).responses.scores.mean(axis=1)
    assert sorted(means) == [0, 2, 3]


def test_an_exclusion_cannot_leave_a_small_anonymous_group_in_view(owner):
    survey = managing.create_survey(owner, is_anonymous=True)
    rows = [["product", *range(1, 27)]]
    rows += [["A", *[4] * 26]] * 3 + [[group, *CONSISTENT] for group in "AABBBBB"]
    sheet = "\n".join(",".join(map(str, row)) for row in rows).encode()
    managing.import_responses(survey, ueq.read_responses(sheet), owner)
    managing.close_survey(survey, owner)
    assert list(findings_of(survey).report().groups) == ["A", "B"]
    managing.choose_analysis(survey, owner, "", "The same answer throughout")
    report = findings_of(survey).report()
    assert (report.analysis.respondents, report.groups) == (7, {})
