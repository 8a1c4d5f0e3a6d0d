from readerstudy.library.models import Image
from readerstudy.library.uploads import begin_upload
from tests.web.access import COORDINATORS

ALLOWED = {
    "dataset-access": {"administrator"},
    "library new-upload": COORDINATORS,
    "dataset contact-sheet dataset-search dataset-settings exam exam-details image picture": {
        "coordinator",
        "administrator",
    },
    "upload upload-sheets upload-dismiss": {"coordinator"},
}


def arguments(study, people):
    image = Image.objects.first()
    return {
        "dataset_id": image.dataset_id,
        "image_id": image.pk,
        "size": "small",
        "exam_id": image.breast.exam_id,
        "upload_id": begin_upload("Set", "", None, "4B", people["coordinator"]).pk,
    }
