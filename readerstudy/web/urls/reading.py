from django.urls import path

from readerstudy.web.api import exams, preview, reading
from readerstudy.web.views import room

STUDY = "studies/<int:study_id>"
ASSIGNMENT = "api/assignments/<uuid:assignment_id>"
PREVIEW = f"api/{STUDY}/preview/<int:position>"
LEVEL = "images/<int:place>/<int:level>/"

urlpatterns = [
    path(f"{STUDY}/join/", room.join, name="join"),
    path(f"{STUDY}/read/", room.room, name="room"),
    path(f"{STUDY}/preview/", room.preview, name="preview"),
    path(f"api/{STUDY}/worklist/", reading.study_worklist, name="api-worklist"),
    path(f"api/{STUDY}/display-check/", reading.display_check, name="api-display-check"),
    path(f"{ASSIGNMENT}/open/", reading.open_assignment, name="api-open"),
    path(f"{ASSIGNMENT}/clock/", reading.update_clock, name="api-clock"),
    path(f"{ASSIGNMENT}/answer/", reading.answer, name="api-answer"),
    path(f"{ASSIGNMENT}/correction/", reading.correction, name="api-correction"),
    path(f"{ASSIGNMENT}/flag/", reading.flag, name="api-flag"),
    path(f"{ASSIGNMENT}/{LEVEL}", reading.assignment_level, name="api-assignment-level"),
    path(f"{ASSIGNMENT}/similar/<int:index>/", reading.similar_case, name="api-similar"),
    path(f"api/{STUDY}/preview/", preview.worklist, name="api-preview"),
    path(f"{PREVIEW}/{LEVEL}", preview.level, name="api-preview-level"),
    path(f"{PREVIEW}/similar/<int:index>/", preview.similar_case, name="api-preview-similar"),
    path(f"{PREVIEW}/<action>/", preview.step, name="api-preview-step"),
    path("api/exams/<int:exam_id>/images/", exams.exam_images, name="api-exam-images"),
    path("api/images/<int:image_id>/<int:level>/", exams.image_level, name="api-image-level"),
]
