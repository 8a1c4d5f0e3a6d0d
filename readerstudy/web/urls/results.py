from django.urls import path

from readerstudy.web.views import results

urlpatterns = [
    path("studies/<int:study_id>/results/", results.results, name="results"),
    path("studies/<int:study_id>/rehearsal/", results.rehearsal, name="rehearsal"),
]
