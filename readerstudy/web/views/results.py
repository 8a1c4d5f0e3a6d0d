import base64
import io

from django.http import FileResponse, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.text import slugify
from matplotlib.figure import Figure

from evaluation import figures, mrmc
from readerstudy.audit.models import record
from readerstudy.results import wording
from readerstudy.results.analysis import SIMULATED, Results, compute_results
from readerstudy.results.workbook import build_workbook
from readerstudy.studies.models import Role, Study
from readerstudy.studies.protocol import ARMS, DESIGNS, ORDERS
from readerstudy.web.access import signed_in, study_as


def results(request: HttpRequest, study_id: int) -> HttpResponse:
    study = study_as(request, study_id, Role.COORDINATOR, Role.RESEARCHER)
    context = {
        "study": study,
        "coordinates": study.memberships.filter(
            user=signed_in(request), role=Role.COORDINATOR
        ).exists(),
    }
    if study.state != Study.State.LOCKED:
        return render(request, "results/waiting.html", context)
    results = compute_results(study)
    context |= {
        "results": results,
        "headline": wording.headline(results),
        "confidence": wording.confidence(results),
        "simulated": SIMULATED,
        "design": DESIGNS[study.protocol.design],
        "order": ORDERS[study.protocol.order],
        "by_reader": _by_reader(results),
        "figures": {name: _as_address(figure) for name, figure in _figures(results).items()},
    }
    return render(request, "results/results.html", context)


def workbook(request: HttpRequest, study_id: int) -> HttpResponseBase:
    study = study_as(request, study_id, Role.COORDINATOR, Role.RESEARCHER)
    if study.state != Study.State.LOCKED:
        return redirect("results", study.pk)
    content = io.BytesIO(build_workbook(compute_results(study)))
    record(signed_in(request), "exported", study)
    name = f"{slugify(study.name, allow_unicode=True) or 'results'}.xlsx"
    return FileResponse(content, as_attachment=True, filename=name)


def _by_reader(results: Results) -> list[tuple[str, list[tuple[str, dict[str, float] | None]]]]:
    return [
        (
            reader,
            [
                (e.fom, e.analysis.by_reader.get(reader) if e.analysis else None)
                for e in results.endpoints
            ],
        )
        for reader in results.reads["reader"].unique()
    ]


def _figures(results: Results) -> dict[str, Figure]:
    drawn = {
        each.fom: figures.reader_figure(each.analysis, list(ARMS))
        for each in results.endpoints
        if each.analysis and each.fom in ("auc", "time")
    }
    if curves := mrmc.average_roc(results.reads):
        drawn["roc"] = figures.roc_figure({arm: curves[arm] for arm in ARMS})
    if results.ueq:
        drawn["ueq"] = figures.ueq_benchmark_figure(results.ueq)
    return drawn


def _as_address(figure: Figure) -> str:
    # Inline SVG would need inline styles, which the content security policy forbids.
    return "data:image/svg+xml;base64," + base64.b64encode(figures.as_svg(figure)).decode()
