"""Analysing a ratings file and planning a study. Neither page stores anything."""

import io
from collections.abc import Callable
from typing import Any, TypeVar

from django import forms
from django.http import FileResponse, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render
from matplotlib.figure import Figure

from evaluation import figures, mrmc
from evaluation.errors import InputError
from evaluation.mrmc import plots
from readerstudy.web.forms.analysis import AnalyzeForm, PlanForm

Form = TypeVar("Form", bound=forms.Form)


def analyze(request: HttpRequest) -> HttpResponseBase:
    form = AnalyzeForm(request.POST or None, request.FILES or None)
    chosen = mrmc.EXPORT_FORMATS.get(to := request.POST.get("export", ""))
    if chosen and (exported := _attempt(form, lambda form: _exported(form, to))):
        return FileResponse(exported["file"], as_attachment=True, filename=chosen.filename)
    return _page(request, "analyze", form, _attempt(form, _analysed))


def plan(request: HttpRequest) -> HttpResponse:
    form = PlanForm(request.POST, request.FILES) if request.POST else PlanForm.as_first_shown()
    return _page(request, "plan", form, _attempt(form, _planned))


def _attempt(form: Form, work: Callable[[Form], dict[str, Any]]) -> dict[str, Any]:
    try:
        return work(form) if form.is_valid() else {}
    except InputError as problem:
        form.add_error(None, str(problem))
        return {}


def _page(request: HttpRequest, name: str, form: forms.Form, found: dict[str, Any]) -> HttpResponse:
    """htmx gets the result alone, so that the chosen file stays in the form."""
    part = "_result" if "HX-Request" in request.headers else ""
    return render(request, f"analysis/{name}{part}.html", {"form": form, **found})


def _exported(form: AnalyzeForm, to: str) -> dict[str, Any]:
    ratings = form.ratings()
    return {"file": io.BytesIO(mrmc.export(ratings.reads, to, ratings.marks, ratings.lesions))}


def _analysed(form: AnalyzeForm) -> dict[str, Any]:
    ratings = form.ratings()
    report = form.report(ratings)
    (analysis,) = report.endpoints
    has_curves = mrmc.FIGURES_OF_MERIT[analysis.fom].needs == "ranks"
    curves = has_curves and mrmc.average_roc(ratings.reads, form.cleaned_data["ai_reader"] or None)
    return {
        "report": report,
        "analysis": analysis,
        "confidence": f"{100 * (1 - analysis.alpha):g}% CI",
        "by_reader": {
            reader: [estimates.get(arm) for arm in analysis.means]
            for reader, estimates in analysis.reader_estimates.items()
        },
        "forest": _as_address(plots.forest_figure(analysis)),
        "roc": curves and _as_address(plots.roc_figure(curves)),
        "exports": mrmc.EXPORT_FORMATS,
    }


def _planned(form: PlanForm) -> dict[str, Any]:
    readers, cases, target = (form.cleaned_data[name] for name in ("readers", "cases", "power"))
    pilot = form.pilot_analysis()
    plan = form.plan(pilot)
    return {
        "plan": plan,
        "pilot": pilot,
        "assumed": form.assumptions(),
        "verdict": plan.verdict(readers, target),
        "percent": min(int(100 * plan.power(readers, cases)), 99),
        "sizes": [plan.sample_size(team, target) for team in plan.table(readers).index],
        "chart": _as_address(plan.plot(target, readers, cases)),
    }


def _as_address(figure: Figure) -> str:
    return figures.svg_address(figures.as_svg(figure))
