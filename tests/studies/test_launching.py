import pytest

from evaluation.errors import InputError
from readerstudy.ai.models import Prediction
from readerstudy.library.models import Breast, Image
from readerstudy.studies import design_check
from readerstudy.studies.candidates import screen
from readerstudy.studies.case_list import draw_case_list
from readerstudy.studies.drafting import change_protocol, choose_model
from readerstudy.studies.launching import launch, launch_fingerprint
from readerstudy.studies.models import Assignment
from readerstudy.studies.roles import add_member, grant_dataset, remove_member
from tests.factories import (
    boss,
    make_dataset,
    make_draft,
    make_study,
    make_user,
    member,
    plant_model,
    truth_strata,
)

pytestmark = pytest.mark.django_db


def test_an_exam_is_negative_only_if_both_breasts_are_known_to_be():
    dataset = make_dataset(patients=4)
    normal, cancer, incomplete, _ = dataset.exams.order_by("pk")
    Breast.objects.filter(exam__in=[normal, cancer], side="R").update(malignant=None)
    Image.objects.filter(breast__exam=incomplete, breast__side="R", view="MLO").delete()
    exams = screen([dataset], "exam", None)
    assert [(each.attributes["truth"], each.attributes["birads"]) for each in exams.eligible] == [
        ("malignant", "5")
    ] * 2
    assert [count for _, count in exams.steps] == [4, 1, 1, 0]
    assert len(screen([dataset], "breast", None).eligible) == 5


def test_a_list_drawn_after_training_avoids_the_training_patients():
    dataset = make_dataset(patients=8)
    model = plant_model(dataset)
    patients = list(dataset.exams.order_by("pk").values_list("patient", flat=True))
    model.training_patients.set(patients[:4])
    assert set(make_draft(dataset, model).cases.values_list("patient", flat=True)) == set(
        patients[4:]
    )


def trained_on_a_renamed_copy(study):
    study.model.training_patients.set(
        make_dataset("Copy", 1, prefix="x").exams.values_list("patient", flat=True)
    )


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (trained_on_a_renamed_copy, "trained on 1 of the study’s patients"),
        (lambda study: Prediction.objects.first().delete(), "without a prediction: 1"),
        (lambda study: choose_model(study, None, boss(study)), "Choose the model"),
        (lambda study: study.memberships.filter(role="reader").delete(), "Add readers"),
        (lambda study: add_member(study, boss(study), "reader", boss(study)), "can see the truth"),
        (
            lambda study: add_member(study, make_user(is_superuser=True), "reader", boss(study)),
            "can see the truth",
        ),
        (lambda study: Breast.objects.update(malignant=True), "library has changed 4 of"),
        (lambda study: change_protocol(study, boss(study), seed=8), "Draw a case list"),
        (lambda study: change_protocol(study, boss(study), blocks=3), "Draw at least 6"),
        (lambda study: change_protocol(study, boss(study), subgroups=["x"]), "no case records"),
        (lambda study: change_protocol(study, boss(study), bar_own_site=True), "needs a site"),
        (lambda study: change_protocol(study, boss(study), birads_extras=[0]), "0 has no rank"),
        (lambda study: make_dataset("Copy", 1, actor=member(study).user), "can see the truth"),
    ],
)
def test_what_blocks_a_launch(spoil, message):
    study = make_draft()
    assert design_check.blockers(study) == []
    spoil(study)
    with pytest.raises(InputError, match=message):
        launch(study, boss(study))
    assert not Assignment.objects.exists()


def test_a_recorded_failure_of_the_model_does_not_block():
    study = make_draft()
    Prediction.objects.filter(breast__side="L").update(score=None, failure="A view is blank.")
    assert design_check.blockers(study) == []


def test_launch_freezes_the_study():
    study = make_study()
    actor = boss(study)
    for change in (
        lambda: launch(study, actor),
        lambda: change_protocol(study, actor, design="separate"),
        lambda: draw_case_list(study, actor, strata=truth_strata(1)),
        lambda: add_member(study, make_user(), "reader", actor),
        lambda: remove_member(member(study), actor),
    ):
        with pytest.raises(InputError, match="has been launched"):
            change()
    Breast.objects.update(malignant=True)
    assert launch_fingerprint(study) == study.launch_fingerprint


@pytest.mark.parametrize(
    "tamper",
    [
        lambda study: study.cases.update(drawn_truth={"sides": {"L": True}, "lesions": []}),
        lambda study: Prediction.objects.update(score=0.5),
        lambda study: Assignment.objects.update(session=1),
        lambda study: study.protocol_json.update(primary_endpoint="time"),
    ],
)
def test_the_fingerprint_notices_tampering(tamper):
    study = make_study()
    tamper(study)
    assert launch_fingerprint(study) != study.launch_fingerprint


def test_a_reader_cannot_be_shown_the_truth_after_launch():
    study = make_study()
    reader, dataset = member(study).user, study.model.datasets.get()
    with pytest.raises(InputError, match="truth"):
        add_member(study, reader, "coordinator", boss(study))
    with pytest.raises(InputError, match="truth"):
        grant_dataset(dataset, reader, boss(study))
    assert (reader.memberships.count(), reader.datasets.count()) == (1, 0)


def test_the_papers_design_is_called_out():
    cautions = " ".join(design_check.cautions(make_draft(design="separate", order="fixed")))
    assert all(words in cautions for words in ("different cases", "always come later", "BI-RADS"))


def test_a_reader_cannot_learn_the_truth_from_another_study_of_the_same_images():
    pilot = make_study()
    main = make_draft(pilot.model.datasets.get(), pilot.model)
    with pytest.raises(InputError, match="truth"):
        add_member(main, member(pilot).user, "researcher", boss(main))
    add_member(main, member(main).user, "researcher", boss(main))
    assert design_check.blockers(main) == []
    add_member(pilot, member(main).user, "researcher", boss(pilot))
    assert "can see the truth" in design_check.blockers(main)[0]
