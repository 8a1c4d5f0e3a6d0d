from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from evaluation.figures import as_svg
from readerstudy.ai.benchmark import report
from readerstudy.ai.benchmark.cases import start_benchmark, visible_benchmarks
from readerstudy.web.access import coordinator, refusals_shown, submitted
from readerstudy.web.forms.predicting import BenchmarkForm


def benchmark_list(request: HttpRequest) -> HttpResponse:
    user = coordinator(request)
    form = BenchmarkForm(submitted(request), user)
    if form.is_valid():
        with refusals_shown(request):
            return redirect("benchmark", start_benchmark(**form.cleaned_data, actor=user).pk)
    earlier = visible_benchmarks(user).defer("result").select_related("job").order_by("-pk")
    context = {"form": form, "benchmarks": earlier.prefetch_related("contenders", "datasets")}
    return render(request, "models/benchmarks.html", context)


def benchmark(request: HttpRequest, benchmark_id: int) -> HttpResponse:
    benchmark = get_object_or_404(visible_benchmarks(coordinator(request)), pk=benchmark_id)
    context: dict[str, object] = {"benchmark": benchmark}
    if result := benchmark.result:
        context |= {
            "summary": report.summary(benchmark),
            "tables": report.tables(result),
            "plots": {name: title for name, (title, _) in report.plots(result).items()},
        }
    return render(request, "models/benchmark.html", context)


def plot(request: HttpRequest, benchmark_id: int, name: str) -> HttpResponse:
    benchmark = get_object_or_404(visible_benchmarks(coordinator(request)), pk=benchmark_id)
    if not benchmark.result:
        return redirect("benchmark", benchmark.pk)
    if name not in (plots := report.plots(benchmark.result)):
        raise Http404
    return HttpResponse(as_svg(plots[name][1]()), "image/svg+xml")
