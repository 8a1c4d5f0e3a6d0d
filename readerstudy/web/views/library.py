"""Looking through the library."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Prefetch
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from readerstudy.library import overview
from readerstudy.library.datasets import visible_datasets
from readerstudy.library.models import Dataset, Exam, Image
from readerstudy.library.pixels import picture, readable_images
from readerstudy.web.access import coordinator, signed_in, visible_exam
from readerstudy.web.forms.library import NOT_STATED, TRUTHS, BreastFilter, verdict

_EXAMS_PER_PAGE, _EXAMS_PER_SHEET = 50, 24
_PICTURE_ROWS = {"small": 280, "large": 1600}
_MOST_FOUND = 200


def visible_dataset(request: HttpRequest, dataset_id: int) -> Dataset:
    return get_object_or_404(visible_datasets(signed_in(request)), pk=dataset_id)


def visible_image(request: HttpRequest, image_id: int) -> Image:
    visible = Image.objects.filter(dataset__in=visible_datasets(signed_in(request)))
    return get_object_or_404(visible, pk=image_id)


def with_images() -> Prefetch:
    current = Image.objects.current().defer("greyscale", "aliases")
    return Prefetch("breasts__images", current)


def hung(exam: Exam) -> list[tuple[Image, bool]]:
    """Each view's right and left back to back, and whether readers are shown it by default."""
    by_breast = [list(breast.images.all()) for breast in exam.breasts.all()]
    shown = {image for images in by_breast for image in readable_images(images)}
    ordered = sorted(
        (image for images in by_breast for image in images),
        key=lambda i: (
            i not in shown,
            i.view != "CC",
            i.view != "MLO",
            i.view,
            i.breast.side != "R",
        ),
    )
    return [(image, image in shown) for image in ordered]


def library(request: HttpRequest) -> HttpResponse:
    user = coordinator(request)
    datasets = list(visible_datasets(user))
    totals = overview.totals_by_dataset(datasets)
    context = {
        "datasets": [(each, totals[each.pk]) for each in datasets],
        "uploads": user.uploads.select_related("dataset", "job").order_by("-created_at"),
    }
    return render(request, "library/list.html", context)


def dataset(request: HttpRequest, dataset_id: int) -> HttpResponse:
    context = _listing(request, dataset_id, _EXAMS_PER_PAGE)
    dataset, vendors = context["dataset"], context["vendors"]
    breasts = overview.imaged_breasts(dataset)
    truths = overview.count_by(breasts, "malignant")
    context |= {
        "totals": overview.totals(dataset),
        "held": dataset.images.current().filter(is_held=True).count(),
        "overlaps": overview.describe_overlaps(dataset, signed_in(request)),
        "counts": [
            (
                "Breasts by truth",
                "truth",
                [
                    (verdict(each), TRUTHS[verdict(each)], truths.get(each, 0))
                    for each in (True, False, None)
                ],
            ),
            ("Breasts by BI-RADS", "birads", _rows(overview.count_by(breasts, "birads"))),
            ("Breasts by density", "density", _rows(overview.count_by(breasts, "density"))),
            ("Images by vendor", "vendor", _rows(vendors)),
        ],
    }
    return render(request, "library/dataset.html", context)


def contact_sheet(request: HttpRequest, dataset_id: int) -> HttpResponse:
    context = _listing(request, dataset_id, _EXAMS_PER_SHEET)
    context["exams"] = [(exam, hung(exam)) for exam in context["page"]]
    return render(request, "library/contact_sheet.html", context)


@require_POST
def search(request: HttpRequest, dataset_id: int) -> HttpResponse:
    """A POST, so that a record number is left in no address, history or proxy log."""
    dataset = visible_dataset(request, dataset_id)
    page = reverse(
        "contact-sheet" if "contact_sheet" in request.POST else "dataset", args=[dataset.pk]
    )
    if not (found := overview.search(dataset, request.POST.get("text", ""))):
        messages.warning(request, "Nothing in this dataset has that name or number.")
        return redirect(page)
    return redirect(f"{page}?exams={','.join(map(str, found[:_MOST_FOUND]))}")


def exam(request: HttpRequest, exam_id: int) -> HttpResponse:
    return render(request, "library/exam.html", {"exam": visible_exam(request, exam_id)})


def image_picture(request: HttpRequest, image_id: int, size: str) -> HttpResponse:
    image = visible_image(request, image_id)
    if size not in _PICTURE_ROWS:
        raise Http404
    content = picture(image, _PICTURE_ROWS[size])
    return HttpResponse(content, "image/jpeg", headers={"Cache-Control": "no-store"})


def _listing(request: HttpRequest, dataset_id: int, per_page: int) -> dict[str, Any]:
    dataset = visible_dataset(request, dataset_id)
    vendors = overview.count_by(dataset.images.current(), "manufacturer")
    filters = BreastFilter(request.GET, overview.imaged_breasts(dataset), list(vendors))
    exams = dataset.exams.filter(pk__in=filters.qs.values("exam")).order_by("patient", "date", "pk")
    exams = exams.select_related("patient").prefetch_related(with_images())
    return {
        "dataset": dataset,
        "vendors": vendors,
        "filters": filters.form,
        "is_filtered": filters.form.has_changed(),
        "page": Paginator(exams, per_page).get_page(request.GET.get("page")),
    }


def _rows(counts: dict[str, int]) -> list[tuple[str, str, int]]:
    """The filter's value, its name and its count, with what is not stated last."""
    ordered = sorted(counts.items(), key=lambda each: not each[0])
    return [(value or NOT_STATED, value or "Not stated", count) for value, count in ordered]
