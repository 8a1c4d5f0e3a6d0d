from django.urls import path

from readerstudy.web.views import library
from readerstudy.web.views import library_corrections as corrections
from readerstudy.web.views import library_imports as imports

urlpatterns = [
    path("library/", library.library, name="library"),
    path("library/<int:dataset_id>/", library.dataset, name="dataset"),
    path("library/<int:dataset_id>/contact-sheet/", library.contact_sheet, name="contact-sheet"),
    path("library/<int:dataset_id>/search/", library.search, name="dataset-search"),
    path(
        "library/<int:dataset_id>/settings/", corrections.dataset_settings, name="dataset-settings"
    ),
    path("library/<int:dataset_id>/access/", corrections.dataset_access, name="dataset-access"),
    path("library/exams/<int:exam_id>/", library.exam, name="exam"),
    path("library/exams/<int:exam_id>/details/", corrections.exam_details, name="exam-details"),
    path("library/images/<int:image_id>/", corrections.image, name="image"),
    path("library/images/<int:image_id>/<slug:size>.jpg", library.image_picture, name="picture"),
    path("library/import/", imports.new_upload, name="new-upload"),
    path("library/import/<uuid:upload_id>/", imports.upload, name="upload"),
    path("library/import/<uuid:upload_id>/sheets/", imports.replace_sheets, name="upload-sheets"),
    path("library/import/<uuid:upload_id>/dismiss/", imports.dismiss, name="upload-dismiss"),
]
