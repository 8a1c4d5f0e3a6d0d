"""What would break a study, and what would bias it."""

from collections.abc import Iterator, Sequence

from readerstudy.ai.models import Prediction
from readerstudy.studies import roles
from readerstudy.studies.case_list import library_changes
from readerstudy.studies.model_check import model_blockers, needed_predictions
from readerstudy.studies.models import Case, CaseImage, Study
from readerstudy.studies.planning import planned_assignments
from readerstudy.studies.protocol.plan import ENDPOINTS, READER_SUBGROUPS

_FEW_READERS = 6
_WEAK_AUC = 0.7
_USUAL_WASHOUT_DAYS = 28
_NEED = {True: {"auc", "wafroc", "sensitivity"}, False: {"auc", "wafroc", "specificity"}}
"""The endpoints that need malignant cases, and those that need others."""


def blockers(study: Study, predictions: Sequence[Prediction | None] = ()) -> list[str]:
    """Reasons why the study cannot be launched. Giving its `needed_predictions` saves time."""
    return [
        *_case_blockers(study),
        *model_blockers(study, predictions or needed_predictions(study)),
        *study.protocol.conflicts(),
        *_people_blockers(study),
    ]


def _case_blockers(study: Study) -> Iterator[str]:
    protocol, cases = study.protocol, list(study.cases.filter(purpose=Case.Purpose.MAIN))
    if not cases:
        yield "Draw a case list."
        return
    if len(cases) < 2 * protocol.blocks:
        yield f"Draw at least {2 * protocol.blocks} cases: two for each block."
    if changed := len(list(library_changes(study))):
        yield f"The library has changed {changed} of the cases since the draw. Draw them again."
    known = {*READER_SUBGROUPS, *(name for case in cases for name in case.attributes)}
    if unknown := [name for name in protocol.subgroups if name not in known]:
        yield f"The analysis has subgroups by {', '.join(unknown)}, which no case records."
    if protocol.bar_own_site and not all(case.attributes["site"] for case in cases):
        yield (
            "To bar readers from their own site’s cases, every case needs a site: its dataset’s, "
            "or one from a “site” column of a label sheet. Then draw the cases again."
        )
    yield from _endpoint_blockers(study, cases)


def _endpoint_blockers(study: Study, cases: Sequence[Case]) -> Iterator[str]:
    protocol = study.protocol
    for malignant, kind in ((True, "cancers"), (False, "cases without cancer")):
        needing = [each for each in protocol.endpoints if each in _NEED[malignant]]
        if needing and not any(case.malignant == malignant for case in cases):
            yield f"{ENDPOINTS[needing[0]]} cannot be measured, since there are no {kind}."
    if "marks" in protocol.asks and protocol.hit_margin_mm:
        outlined = [case for case in study.cases.all() if case.truth["lesions"]]
        if CaseImage.objects.filter(case__in=outlined, days_earlier=0, spacing_mm=None).exists():
            yield (
                "Some cancers’ images have no pixel size, so a margin in millimetres cannot be "
                "measured. Set it to 0, or give the spacing in a label sheet."
            )


def _people_blockers(study: Study) -> Iterator[str]:
    protocol, readers = study.protocol, list(roles.readers(study).select_related("user"))
    if len(readers) < protocol.blocks:
        yield f"Add readers: at least {protocol.blocks}." if readers else "Add readers."
    elif protocol.bar_own_site and study.cases.exists():
        for reader, own in zip(readers, planned_assignments(study, readers), strict=True):
            if not reader.site:
                yield f"Give {reader.user} a site, or they cannot be barred from its cases."
            elif all(assignment.is_practice for assignment in own):
                yield f"{reader.user} would be barred from every case."
    for user in roles.unblinded_readers(study):
        yield (
            f"{user} can see the truth, as an administrator or through a dataset or study with "
            "these images, and so cannot be a reader."
        )
    for member in study.memberships.filter(role__in=roles.SEE_TRUTH):
        if roles.is_unblinded_somewhere(member.user):
            yield f"{member.user} is reading these images in another study, so remove them here."


def cautions(study: Study) -> list[str]:
    """Weaknesses that a reviewer would raise. They do not prevent launch."""
    return [*_design_cautions(study), *_material_cautions(study)]


def _design_cautions(study: Study) -> list[str]:
    protocol, reader_count = study.protocol, roles.readers(study).filter(is_withdrawn=False).count()
    crossover = protocol.design == "crossover"
    weaknesses = {
        "The arms have different cases, so a difference may come from the cases and not the AI.": (
            protocol.design == "separate"
        ),
        "Assisted cases always come later, so practice and fatigue blend into the AI’s effect.": (
            protocol.order == "fixed" and protocol.design in ("crossover", "separate")
        ),
        "The assisted answer always comes second, so a second look blends into the AI’s effect.": (
            protocol.is_sequential
        ),
        "Cases come dataset by dataset, which can hint at their truth.": (
            protocol.order == "fixed" and len(protocol.datasets) > 1
        ),
        f"With a washout under {_USUAL_WASHOUT_DAYS} days, readers may remember cases.": (
            crossover and protocol.washout_days < _USUAL_WASHOUT_DAYS
        ),
        f"With fewer than {_FEW_READERS} readers, a real effect is easily missed.": (
            0 < reader_count < _FEW_READERS
        ),
        "A block with an odd number of readers cannot be fully counterbalanced.": (
            crossover and reader_count % (2 * protocol.blocks)
        ),
        "A heatmap always has a hottest spot. Without the label, it is as strong on a normal "
        "breast as on a cancer.": (
            protocol.has_ai_arm
            and "heatmap" in protocol.ai_shows
            and "label" not in protocol.ai_shows
        ),
        "Extra views are usually taken of suspicious breasts, so they hint at the truth.": bool(
            protocol.extra_images
        ),
    }
    return [text for text, applies in weaknesses.items() if applies]


def _material_cautions(study: Study) -> list[str]:
    protocol, model = study.protocol, study.model
    cases = list(study.cases.filter(purpose=Case.Purpose.MAIN))
    parts = protocol.blocks * (2 if protocol.design == "separate" else 1)
    rarer_class = min(sum(case.malignant == kind for case in cases) for kind in (True, False))
    weakest_auc = min(model.validation_aucs.values(), default=1) if model else 1
    unlocated = sum(case.malignant and not case.truth["lesions"] for case in cases)
    familiar = roles.readers_of_the_same_images(study).count()
    sites = {case.attributes["site"].casefold() for case in cases}
    unmatched = {each.site for each in roles.readers(study) if each.site.casefold() not in sites}
    weaknesses = {
        f"No case is from these readers’ sites, so they are barred from none; check the spelling: "
        f"{', '.join(sorted(unmatched))}.": protocol.bar_own_site and cases and unmatched - {""},
        f"The model reached an AUC of only {weakest_auc:.2f} in validation.": (
            weakest_auc < _WEAK_AUC
        ),
        "Unverified: nobody here can check that the model was not trained on these patients.": (
            model and not model.is_verified
        ),
        "Some readers get fewer than two cancers or two other cases in an arm, so AUC will have "
        "no interval.": cases and rarer_class < 2 * parts,
        "Some truth comes from BI-RADS, which is an earlier reading and not pathology.": any(
            "birads" in case.attributes["truth_source"] for case in cases
        ),
        f"Cancers with no recorded location, whose marks cannot be scored: {unlocated}.": (
            unlocated and "marks" in protocol.asks
        ),
        f"Readers who have some of these images in another study too: {familiar}.": familiar,
    }
    return [text for text, applies in weaknesses.items() if applies]
