from django.urls import include, path
from django.views.generic import TemplateView
from drf_spectacular.views import SpectacularJSONAPIView
from rest_framework.permissions import IsAuthenticated
from rest_framework.routers import SimpleRouter

from readerstudy.web.rest import (
    benchmarks,
    imports,
    jobs,
    library,
    models,
    people,
    studies,
    surveys,
)

_RESOURCES = {
    "datasets": library.Datasets,
    "exams": library.Exams,
    "images": library.Images,
    "imports": imports.Imports,
    "models": models.Models,
    "benchmarks": benchmarks.Benchmarks,
    "jobs": jobs.Jobs,
    "people": people.People,
    "studies": studies.Studies,
    "surveys": surveys.Surveys,
}
_router = SimpleRouter(use_regex_path=False)
for _name, _resource in _RESOURCES.items():
    _router.register(_name, _resource, basename=f"rest-{_name}")
_api = [path("api/v1/", include(_router.urls))]
_schema = SpectacularJSONAPIView.as_view(
    patterns=_api,
    permission_classes=[IsAuthenticated],
    custom_settings={
        "TITLE": "readerstudy",
        "VERSION": "1",
        "DESCRIPTION": "Send `Authorization: Token …`, with a token from your account page.",
        "OAS_VERSION": "3.1.0",
        "COMPONENT_SPLIT_REQUEST": True,
        # Choices stay where they are used, instead of needing a name each.
        "POSTPROCESSING_HOOKS": [],
    },
)

urlpatterns = [
    *_api,
    path("api/v1/schema.json", _schema, name="rest-schema"),
    path("api/v1/", TemplateView.as_view(template_name="rest.html"), name="rest-docs"),
]
