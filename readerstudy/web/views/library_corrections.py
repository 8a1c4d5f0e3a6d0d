"""Correcting and deleting what is in the library, and a dataset's settings."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.db.models import prefetch_related_objects
from django.forms import Form
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from readerstudy.audit.models import Event
from readerstudy.library import corrections, deleting
from readerstudy.library.choices import VERDICTS
from readerstudy.library.datasets import set_birads_rule
from readerstudy.library.models import Breast
from readerstudy.studies.roles import grant_dataset, revoke_dataset
from readerstudy.web.access import administrator, coordinator, refusals_shown, visible_exam
from readerstudy.web.forms import library as forms
from readerstudy.web.forms.people import PersonForm
from readerstudy.web.views.library import hung, visible_dataset, visible_image, with_images


def _form(request: HttpRequest, kind: Callable[..., Form], name: str, **initial: Any) -> Any:
    """One of a page's several forms, bound only if it is the one that was sent."""
    return kind(request.POST if name in request.POST else None, prefix=name, initial=initial)


def exam_details(request: HttpRequest, exam_id: int) -> HttpResponse:
    actor, exam = coordinator(request), visible_exam(request, exam_id)
    prefetch_related_objects([exam], with_images())
    breasts = [(breast, _breast_form(request, breast)) for breast in exam.breasts.all()]
    deletion = _form(request, forms.ReasonForm, "delete")
    with refusals_shown(request):
        for breast, form in breasts:
            if form.is_valid():
                malignant = VERDICTS[form.cleaned_data.pop("truth")]
                corrections.correct_breast(
                    breast, malignant=malignant, **form.cleaned_data, actor=actor
                )
                messages.success(request, "Corrected. Launched studies keep the truth they had.")
                return redirect("exam-details", exam.pk)
        if deletion.is_valid():
            deleting.delete_exam(exam, deletion.cleaned_data["reason"], actor)
            messages.success(request, f"{exam} was deleted.")
            return redirect("dataset", exam.dataset_id)
    history = Event.objects.filter(subject=f"{exam._meta.label_lower}:{exam.pk}")
    context = {
        "exam": exam,
        "images": hung(exam),
        "breasts": breasts,
        "deletion": deletion,
        "history": [
            (event, _describe(event.details.get("old")), _describe(event.details.get("new")))
            for event in history.select_related("actor").order_by("-pk")
        ],
    }
    return render(request, "library/exam_details.html", context)


def _describe(values: dict[str, Any] | None) -> str:
    def word(value: Any) -> str:
        if isinstance(value, list):
            value = ", ".join(f"{each:.1%}" if isinstance(each, float) else each for each in value)
        return {True: "yes", False: "no", None: "none", "": "none"}.get(value, value)

    return "; ".join(
        f"{name.removeprefix('is_').replace('_', ' ')}: {word(value)}"
        for name, value in (values or {}).items()
    )


def _breast_form(request: HttpRequest, breast: Breast) -> Any:
    stored = {name: getattr(breast, name) for name in ("truth_source", "birads", "density")}
    truth = forms.verdict(breast.malignant)
    return _form(request, forms.BreastForm, breast.side, truth=truth, **stored)


def image(request: HttpRequest, image_id: int) -> HttpResponse:
    actor, image = coordinator(request), visible_image(request, image_id)
    if image.is_superseded:
        if request.method == "POST":
            messages.error(request, "Somebody has corrected this image meanwhile.")
        return redirect("image", corrections.current_version(image).pk)
    hanging = _form(request, forms.HangingForm, "hanging", side=image.breast.side, view=image.view)
    review = _form(request, forms.ReviewForm, "review", tags=image.tags, is_held=image.is_held)
    blanking = _form(request, forms.BlankingForm, "blanking")
    with refusals_shown(request):
        if hanging.is_valid():
            image = corrections.correct_image(image, **hanging.cleaned_data, actor=actor)
            messages.success(request, "Corrected. Launched studies keep the image they had.")
            return redirect("image", image.pk)
        if review.is_valid():
            corrections.review_image(image, **review.cleaned_data, actor=actor)
            messages.success(request, "Saved.")
            return redirect("image", image.pk)
        if blanking.is_valid():
            reason = blanking.cleaned_data["reason"]
            image = corrections.blank_region(image, blanking.box(), reason=reason, actor=actor)
            if corrections.earlier_versions(image).exists():
                kept = "A study or a model uses this exam, so the earlier image is kept for it."
                messages.warning(request, f"Blanked. {kept}")
            else:
                messages.success(request, "Blanked, and the earlier image erased.")
            return redirect("image", image.pk)
    context = {"image": image, "hanging": hanging, "review": review, "blanking": blanking}
    return render(request, "library/image.html", context)


def dataset_settings(request: HttpRequest, dataset_id: int) -> HttpResponse:
    actor, dataset = coordinator(request), visible_dataset(request, dataset_id)
    initial = forms.BiradsRuleForm.initial_rule(dataset.birads_cut, dataset.birads_choices)
    rule = _form(request, forms.BiradsRuleForm, "rule", **initial)
    site = _form(request, forms.SiteForm, "site", site=dataset.site)
    with refusals_shown(request):
        if "delete" in request.POST:
            deleting.delete_dataset(dataset, request.POST.get("name", ""), actor)
            messages.success(request, f"“{dataset}” was deleted.")
            return redirect("library")
        if rule.is_valid():
            cut, choices = rule.rule()
            set_birads_rule(dataset, cut, choices, actor)
        if site.is_valid():
            corrections.change_site(dataset, site.cleaned_data["site"], actor)
        if rule.is_valid() or site.is_valid():
            messages.success(request, "Saved.")
            return redirect("dataset-settings", dataset.pk)
    context = {"dataset": dataset, "rule": rule, "site": site, "form": PersonForm()}
    return render(request, "library/settings.html", context)


@require_POST
def dataset_access(request: HttpRequest, dataset_id: int) -> HttpResponse:
    actor, dataset = administrator(request), visible_dataset(request, dataset_id)
    form = PersonForm(request.POST)
    if form.is_valid():
        change = revoke_dataset if "revoke" in request.POST else grant_dataset
        with refusals_shown(request):
            change(dataset, form.cleaned_data["person"], actor)
    return redirect("dataset-settings", dataset.pk)
