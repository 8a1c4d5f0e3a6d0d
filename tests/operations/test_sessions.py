"""Idle sign-out."""

import pytest

from readerstudy.reading.reads import open_read
from tests.factories import make_study, member

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(
    ("heartbeat", "headers", "stays"),
    [
        (None, {}, True),
        (None, {"HX-Request": "true"}, False),
        ({"has_input": True}, {}, True),
        ({"has_input": False}, {}, False),
    ],
    ids=["pages", "job polling", "reading one case", "an empty room"],
)
def test_only_a_person_keeps_a_session_alive(client, settings, clock, heartbeat, headers, stays):
    settings.SESSION_COOKIE_AGE = 30 * 60
    reader = member(make_study())
    assignment = reader.assignments.first()
    open_read(assignment)
    client.force_login(reader.user)
    codes = []
    for _ in range(5):
        clock(minutes=14)
        if heartbeat:
            body = {"event": "heartbeat", **heartbeat}
            reply = client.post(
                f"/api/assignments/{assignment.pk}/clock/", body, "application/json"
            )
        else:
            reply = client.get("/", headers=headers)
        codes.append(reply.status_code == 200)
    assert codes == [True, True, stays, stays, stays]
