"""Addresses, by subject. Each module lists its pages and its part of the API."""

from readerstudy.web.urls import ai, analysis, library, people, reading, results, studies, surveys

urlpatterns = [
    pattern
    for subject in (people, library, ai, studies, reading, surveys, results, analysis)
    for pattern in subject.urlpatterns
]
