"""A benchmark's figures, from stored predictions."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np

from evaluation.metrics import Outcomes
from evaluation.model_uncertainty import delong, summarise
from readerstudy.ai.benchmark.cases import Case
from readerstudy.ai.benchmark.lesions import score_lesions
from readerstudy.ai.catalogue import stored_predictions
from readerstudy.ai.models import AiModel, Prediction
from readerstudy.library.identity import People

Answers = Sequence[Sequence[Prediction]]
"""One model's, by case and breast."""


def score(models: Sequence[AiModel], cases: Sequence[Case]) -> tuple[dict[str, Any], list[Case]]:
    """The figures, and the cases behind them: one that any model failed on is left out for all."""
    found = [_answers(model, cases) for model in models]
    kept = [at for at in range(len(cases)) if all(own[at] for own in found)]
    scored, answers = [cases[at] for at in kept], [[own[at] for at in kept] for own in found]
    persons = [case.person for case in scored]
    outcomes = [_outcomes(m, scored, own) for m, own in zip(models, answers, strict=True)]
    outcomes[0].require_both_classes()
    folds = [[first.fold_id for first, *_ in own] for own in answers]
    entries = [
        {
            "id": model.pk,
            "name": model.name,
            "is_verified": model.is_verified,
            "failed": found[at].count([]),
            "measures": summarise(outcomes[at].measures, persons, folds[at]),
            "lesions": lesions.estimates,
            "lesion_counts": lesions.counts,
            "froc": lesions.froc,
            "are_probabilities": outcomes[at].are_probabilities,
            "scores": outcomes[at].scores.tolist(),
            "positive": outcomes[at].positive.tolist(),
        }
        for at, model in enumerate(models)
        for lesions in [score_lesions(scored, answers[at])]
    ]
    return {
        "cases": len(scored),
        "malignant": sum(case.malignant for case in scored),
        "patients": len(set(persons)),
        "failed": len(cases) - len(scored),
        "truth": outcomes[0].truth.tolist(),
        "models": entries,
        "differences": [
            {"a": models[a].name, "b": models[b].name}
            | delong(outcomes[a], outcomes[b], persons).as_dict()
            for a, b in combinations(range(len(models)), 2)
        ],
        "subgroups": _subgroups(scored, outcomes, folds),
    }, scored


def _answers(model: AiModel, cases: Sequence[Case]) -> list[list[Prediction]]:
    """Empty for a case with a failure."""
    stored = iter(stored_predictions(model, [images for case in cases for images in case.inputs]))
    answers, people = [], People()
    tested = people.persons(
        model.folds.exclude(test_patients=None).values_list("test_patients", flat=True)
    )
    for case in cases:
        usable = [each for _ in case.inputs if (each := next(stored)) and not each.failure]
        # Patients from elsewhere all go to the first fold, and are no part of its test set.
        for each in usable if case.person not in tested else ():
            each.fold_id = None
        answers.append(usable if len(usable) == len(case.inputs) else [])
    return answers


def _outcomes(model: AiModel, cases: Sequence[Case], answers: Answers) -> Outcomes:
    """An exam is rated by its higher breast."""
    return Outcomes.of(
        [case.malignant for case in cases],
        [max(each.score or 0 for each in own) for own in answers],
        [any(each.positive for each in own) for own in answers],
        are_probabilities=model.scale is None,
    )


def _subgroups(
    cases: Sequence[Case], outcomes: Sequence[Outcomes], folds: Sequence[Sequence[int | None]]
) -> list[dict[str, Any]]:
    members = defaultdict(list)
    for at, case in enumerate(cases):
        for attribute, value in case.subgroups.items():
            members[attribute, value].append(at)
    persons = np.array([case.person for case in cases])
    return [
        {
            "attribute": attribute,
            "value": value or "unknown",
            "cases": len(own),
            "malignant": sum(cases[at].malignant for at in own),
            "models": [
                summarise(each.among(own).measures, persons[own], [fold[at] for at in own])
                for each, fold in zip(outcomes, folds, strict=True)
            ],
        }
        for (attribute, value), own in sorted(members.items())
        if len(own) < len(cases)
    ]
