from django.urls import path

from readerstudy.web.api import uploads
from readerstudy.web.views import library

urlpatterns = [
    path("library/", library.library, name="library"),
    path("library/<int:dataset_id>/", library.dataset, name="dataset"),
    path("library/<int:dataset_id>/access/", library.dataset_access, name="dataset-access"),
    path("library/exams/<int:exam_id>/", library.exam, name="exam"),
    path("library/import/", library.new_upload, name="new-upload"),
    path("library/import/<uuid:upload_id>/", library.upload, name="upload"),
    path("api/uploads/", uploads.begin, name="api-uploads"),
    path("api/uploads/<uuid:upload_id>/files/", uploads.add_file, name="api-upload-files"),
    path("api/uploads/<uuid:upload_id>/start/", uploads.start, name="api-upload-start"),
]
