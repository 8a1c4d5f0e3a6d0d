from django.urls import path

from readerstudy.web.views import surveys

urlpatterns = [path("studies/<int:study_id>/survey/", surveys.survey, name="survey")]
