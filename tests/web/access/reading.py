from readerstudy.library.models import Image
from readerstudy.reading.reads import open_read
from readerstudy.studies.models import Assignment
from tests.factories import member

ALLOWED = {
    "join room api-worklist api-display-check": {"reader", "other reader"},
    "api-open api-clock api-answer api-correction api-flag api-assignment-level api-similar": {
        "reader"
    },
    "preview api-preview api-preview-step api-preview-level": {"coordinator"},
    # The planted model finds no similar cases; `test_blinding.py` has one that does.
    "api-preview-similar": set(),
    "api-exam-images api-image-level": {"coordinator", "administrator"},
}


def arguments(study, people):
    image, first = Image.objects.first(), member(study).assignments.first()
    first.case.similar = [{"image": image.pk, "side": "L", "malignant": True, "similarity": 1}]
    first.case.save()
    Assignment.objects.filter(reader=first.reader, case=first.case).exclude(pk=first.pk).delete()
    Assignment.objects.filter(pk=first.pk).update(arm="assisted")
    open_read(first)
    return {
        "study_id": study.pk,
        "assignment_id": first.pk,
        "exam_id": image.breast.exam_id,
        "image_id": image.pk,
        "position": 1,
        "action": "open",
        **dict.fromkeys(("index", "place", "level"), 0),
    }
