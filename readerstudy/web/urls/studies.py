from django.urls import path

from readerstudy.web.views import members, studies

STUDY = "studies/<int:study_id>"

urlpatterns = [
    path("studies/new/", studies.new_study, name="new-study"),
    path(f"{STUDY}/", studies.overview, name="study"),
    path(f"{STUDY}/cases/", studies.cases, name="study-cases"),
    path(f"{STUDY}/design/", studies.design, name="study-design"),
    path(f"{STUDY}/actions/<action>/", studies.act, name="study-action"),
    path(f"{STUDY}/people/", members.members, name="study-people"),
    path(f"{STUDY}/people/<int:membership_id>/", members.member, name="study-member"),
]
