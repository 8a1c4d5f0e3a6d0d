from readerstudy.library.models import Image
from tests.factories import member

ALLOWED = {
    "room api-worklist": {"reader", "other reader"},
    "api-open api-clock api-answer api-assignment-level": {"reader"},
    "api-exam-images api-image-level": {"coordinator", "administrator"},
}


def arguments(study, people):
    image = Image.objects.first()
    return {
        "study_id": study.pk,
        "assignment_id": member(study).assignments.first().pk,
        "exam_id": image.breast.exam_id,
        "image_id": image.pk,
        "index": 0,
        "level": 0,
    }
