from django.urls import path

from readerstudy.web.views import survey_answers, survey_files, surveys

urlpatterns = [
    path("surveys/", surveys.index, name="surveys"),
    path("surveys/new/", surveys.new, name="new-survey"),
    path("surveys/analyze/", survey_files.analyze, name="survey-analyze"),
    path("surveys/<int:survey_id>/", surveys.manage, name="survey"),
    path("surveys/<int:survey_id>/links/", surveys.links, name="survey-links"),
    path("surveys/<int:survey_id>/results/", surveys.results, name="survey-results"),
    path("surveys/<int:survey_id>/import/", survey_files.import_file, name="survey-import"),
    path("surveys/<int:survey_id>/answer/", survey_answers.by_account, name="survey-answer"),
    path("q/<slug:token>/", survey_answers.by_link, name="survey-link"),
]
