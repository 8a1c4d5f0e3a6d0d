"""What would break a study, and what would bias it."""

from readerstudy.studies.assistance import cases_seen_in_training, find_predictions
from readerstudy.studies.models import Study
from readerstudy.studies.roles import readers, unblinded_readers

_FEW_READERS = 6
_WEAK_AUC = 0.7
_USUAL_WASHOUT_DAYS = 28


def blockers(study: Study) -> list[str]:
    """Reasons why the study cannot be launched."""
    found = []
    if not study.cases.exists():
        found.append("Draw a case list.")
    elif study.cases.count() < 2:
        found.append("Draw at least two cases, so that each arm has one.")
    if study.model is None:
        found.append("Choose the model for the assisted arm.")
    elif study.model.has_failed:
        found.append(f"Training “{study.model}” failed. Train or choose another model.")
    elif seen := cases_seen_in_training(study):
        found.append(
            f"“{study.model}” was trained on {seen} of the study’s patients. Draw the case list "
            "again, or choose a model that kept them out."
        )
    elif missing := sum(made is None for _, _, made in find_predictions(study)):
        found.append(f"Breasts still without a prediction: {missing}.")
    if not readers(study).exists():
        found.append("Add readers.")
    found += [
        f"{user} can see the truth, as an administrator or through a dataset or study with "
        "these images, and so cannot be a reader."
        for user in unblinded_readers(study)
    ]
    return found


def cautions(study: Study) -> list[str]:
    """Weaknesses that a reviewer would raise. They do not prevent launch."""
    protocol, cases = study.protocol, list(study.cases.all())
    crossover, reader_count = protocol.design == "crossover", readers(study).count()
    per_arm = 1 if crossover else 2
    rarer_class = min(sum(case.malignant == kind for case in cases) for kind in (True, False))
    weakest_auc = min(study.model.validation_aucs.values(), default=1) if study.model else 1
    weaknesses = {
        "The arms have different cases, so a difference may come from the cases and not the AI.": (
            not crossover
        ),
        "Assisted cases always come later, so practice and fatigue blend into the AI’s effect.": (
            protocol.order == "fixed"
        ),
        f"With a washout under {_USUAL_WASHOUT_DAYS} days, readers may remember cases.": (
            crossover and protocol.washout_days < _USUAL_WASHOUT_DAYS
        ),
        f"With fewer than {_FEW_READERS} readers, intervals are wide and only approximate.": (
            0 < reader_count < _FEW_READERS
        ),
        f"The model reached an AUC of only {weakest_auc:.2f} in validation.": weakest_auc
        < _WEAK_AUC,
        "An odd number of readers cannot be fully counterbalanced.": crossover and reader_count % 2,
        "An arm has fewer than two cancers or two other cases, so AUC will have no interval.": (
            cases and rarer_class < 2 * per_arm
        ),
        "Some truth comes from BI-RADS, which is an earlier reading and not pathology.": any(
            "birads" in case.attributes["truth_source"] for case in cases
        ),
    }
    return [text for text, applies in weaknesses.items() if applies]
