from allauth.account import views as allauth
from django.urls import include, path

from readerstudy.web.views import (
    home,
    library,
    members,
    people,
    reading,
    results,
    studies,
    surveys,
    training,
)

STUDY = "studies/<int:study_id>"

urlpatterns = [
    path("", home.home, name="home"),
    path("setup/", people.setup, name="setup"),
    # Not all of allauth's pages: there is no sign-up, and nothing is sent by email.
    path("accounts/login/", people.sign_in, name="account_login"),
    path("accounts/logout/", allauth.logout, name="account_logout"),
    path("accounts/inactive/", allauth.account_inactive, name="account_inactive"),
    path("accounts/password/", allauth.password_change, name="account_change_password"),
    path("invitations/<uidb64>/<token>/", people.Invitation.as_view(), name="invitation"),
    path("people/", people.people_list, name="people"),
    path("people/<int:user_id>/invitation/", people.new_invitation, name="new-invitation"),
    path("library/", library.library, name="library"),
    path("library/<int:dataset_id>/", library.dataset, name="dataset"),
    path("library/<int:dataset_id>/access/", library.dataset_access, name="dataset-access"),
    path("library/exams/<int:exam_id>/", library.exam, name="exam"),
    path("library/import/", library.new_upload, name="new-upload"),
    path("library/import/<uuid:upload_id>/", library.upload, name="upload"),
    path("models/", training.model_list, name="models"),
    path("models/train/", training.train, name="train"),
    path("models/<int:model_id>/", training.model, name="model"),
    path("studies/new/", studies.new_study, name="new-study"),
    path(f"{STUDY}/", studies.overview, name="study"),
    path(f"{STUDY}/cases/", studies.cases, name="study-cases"),
    path(f"{STUDY}/design/", studies.design, name="study-design"),
    path(f"{STUDY}/actions/<action>/", studies.act, name="study-action"),
    path(f"{STUDY}/people/", members.members, name="study-people"),
    path(f"{STUDY}/people/<int:membership_id>/", members.member, name="study-member"),
    path(f"{STUDY}/read/", reading.room, name="room"),
    path(f"{STUDY}/survey/", surveys.survey, name="survey"),
    path(f"{STUDY}/results/", results.results, name="results"),
    path(f"{STUDY}/results.xlsx", results.workbook, name="workbook"),
    path("api/", include("readerstudy.web.api.urls")),
]
