import pytest
from django.urls import reverse

from evaluation.errors import InputError
from readerstudy.demo.simulated_study import simulate_study
from readerstudy.reading.locking import lock_data
from readerstudy.results.questionnaires import survey_results
from readerstudy.results.record import stored_record
from readerstudy.results.rehearsal import rehearse
from readerstudy.studies.drafting import change_protocol
from readerstudy.studies.models import Assignment
from readerstudy.studies.roles import add_member, readers
from readerstudy.studies.surveying import due_surveys
from readerstudy.surveys.managing import make_links
from readerstudy.surveys.responding import respond, ticket_of
from tests.factories import make_draft, make_study, make_user, member

pytestmark = pytest.mark.django_db
ALWAYS = ["session", "arm", "end"]


def due(user):
    return [str(survey.schedule) for survey in due_surveys(user)]


def test_by_default_only_evaluators_are_asked():
    study, evaluator = make_study(), make_user()
    add_member(study, evaluator, "evaluator", evaluator)
    Assignment.objects.update(status=Assignment.Status.ANSWERED)
    assert (due(evaluator), due(member(study).user)) == (["Evaluators"], [])


def test_a_reader_is_asked_once_each_part_is_read(client):
    study = make_study(surveys_readers=ALWAYS)
    reader, last = member(study), study.scheduled_surveys.get(occasion="end").survey
    client.force_login(reader.user)
    assert client.get(reverse("survey-answer", args=[last.pk])).status_code == 404
    reader.assignments.filter(session=1).update(status=Assignment.Status.ANSWERED)
    assert due(reader.user) == ["Session 1"]
    reader.assignments.filter(arm="assisted").update(status=Assignment.Status.ANSWERED)
    assert due(reader.user) == ["Session 1", "Assisted arm"]
    reader.assignments.update(status=Assignment.Status.ANSWERED)
    assert client.get("/").text.count("Answer the questionnaire") == 5
    coordinator = member(study, "coordinator").user
    with pytest.raises(InputError, match="is fixed"):
        make_links(last, 1, coordinator)
    with pytest.raises(InputError, match="launched"):
        change_protocol(study, coordinator, surveys_readers=[])


def test_the_arms_are_compared_within_readers():
    study = make_study(readers=3, surveys_readers=["arm"], questionnaire="ueq-s")
    given = {"assisted": (7, 5, 6), "unassisted": (6, 3, 3)}
    for arm, answers in given.items():
        survey = study.scheduled_surveys.get(after=arm).survey
        for reader, answer in zip(readers(study), answers, strict=True):
            respond(ticket_of(survey, reader.user), [answer] * 8)
    lock_data(study, member(study, "coordinator").user)
    _, assisted = survey_results(stored_record(study))
    difference = assisted.against_unassisted.scales["overall"].difference
    assert (difference.estimate, difference.se, difference.df) == pytest.approx((2, 3**-0.5, 2))
    assert "Survey of arms compared" in assisted.tables()


def test_simulated_responses_are_labelled_and_take_no_real_ones():
    study = make_study()
    simulate_study(study)
    lock_data(study, member(study, "coordinator").user)
    stored = survey_results(stored_record(study))
    with pytest.raises(InputError, match="closed"):
        respond(ticket_of(stored[0].survey, make_user()), [4] * 26)
    draft = make_draft(study.cases.first().exam.dataset, study.model, surveys_readers=["end"])
    rehearsed = survey_results(rehearse(draft))
    assert [each.occasion for each in rehearsed] == ["End of study", "Evaluators"]
    for result in (*stored, *rehearsed):
        assert result.as_dict()["simulated"]
        assert "Simulated responses" in list(result.blocks())[1].text
