from django.urls import path

from readerstudy.web.api import images, reading
from readerstudy.web.views.reading import room

ASSIGNMENT = "api/assignments/<uuid:assignment_id>"

urlpatterns = [
    path("studies/<int:study_id>/read/", room, name="room"),
    path("api/studies/<int:study_id>/worklist/", reading.study_worklist, name="api-worklist"),
    path(f"{ASSIGNMENT}/open/", reading.open_assignment, name="api-open"),
    path(f"{ASSIGNMENT}/clock/", reading.update_clock, name="api-clock"),
    path(f"{ASSIGNMENT}/answer/", reading.answer, name="api-answer"),
    path(
        f"{ASSIGNMENT}/images/<int:index>/<int:level>/",
        reading.assignment_level,
        name="api-assignment-level",
    ),
    path("api/exams/<int:exam_id>/images/", images.exam_images, name="api-exam-images"),
    path("api/images/<int:image_id>/<int:level>/", images.image_level, name="api-image-level"),
]
