from django.urls import path

from readerstudy.web.views import analysis

urlpatterns = [
    path("analyze/", analysis.analyze, name="analyze"),
    path("plan/", analysis.plan, name="plan"),
]
