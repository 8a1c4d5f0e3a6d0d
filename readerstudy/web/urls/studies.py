from django.urls import path

from readerstudy.web.views import audit, deviations, members, protocol, studies

STUDY = "studies/<int:study_id>"

urlpatterns = [
    path("studies/new/", protocol.new_study, name="new-study"),
    path(f"{STUDY}/", studies.overview, name="study"),
    path(f"{STUDY}/actions/<action>/", studies.act, name="study-action"),
    path(f"{STUDY}/protocol/", protocol.summary, name="study-protocol"),
    path(f"{STUDY}/protocol.toml", protocol.protocol_file, name="study-protocol-file"),
    path(f"{STUDY}/protocol/<name>/", protocol.section, name="study-section"),
    path(f"{STUDY}/people/", members.members, name="study-people"),
    path(f"{STUDY}/people/<int:membership_id>/", members.member, name="study-member"),
    path(f"{STUDY}/people/<int:membership_id>/reads/", studies.reading_log, name="reading-log"),
    path(f"{STUDY}/deviations/", deviations.deviations, name="study-deviations"),
    path(f"{STUDY}/deviations/<kind>/", deviations.new_deviation, name="new-deviation"),
    path(f"{STUDY}/audit/", audit.study_trail, name="study-audit"),
]
