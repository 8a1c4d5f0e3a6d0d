"""Addresses, by subject. Each module lists its pages and its part of the API."""

from readerstudy.web.urls import (
    ai,
    analysis,
    library,
    operations,
    people,
    reading,
    rest,
    results,
    studies,
    surveys,
)

# Patterns are tried in order, and most requests come from reading rooms.
_SUBJECTS = (reading, people, library, ai, studies, surveys, results, analysis, operations, rest)
urlpatterns = [pattern for subject in _SUBJECTS for pattern in subject.urlpatterns]
handler500 = "readerstudy.web.views.operations.server_error"
