"""A compiled query must give what Django's own does."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from hypothesis import given
from hypothesis import strategies as st

from readerstudy.accounts.models import User
from readerstudy.compiled import compiled
from readerstudy.studies.models import Assignment
from tests.factories import make_study, make_user


def named(name, *keys):
    return User.objects.filter(username__gte=name, pk__in=keys).order_by("pk")


@pytest.mark.django_db
def test_any_arguments_give_the_rows_that_django_gives():
    names = ["a", "%s", "b'; --", "é"]
    keys = [User.objects.create(username=name).pk for name in names]
    rows = compiled(named)

    @given(st.sampled_from(["", *names]), st.lists(st.sampled_from([*keys, 2**40]), max_size=5))
    def check(name, some):
        assert rows(name, *some) == list(named(name, *some))

    check()
    assert len(rows("", *keys)) == 4


@pytest.mark.django_db
def test_it_is_built_once_and_reads_afresh_with_related_rows(django_assert_num_queries):
    study, builds = make_study(), []

    @compiled
    def find(key, launched_at):
        builds.append(key)
        found = Assignment.objects.filter(pk=key, reader__study__launched_at=launched_at)
        return found.select_related("reader__study")

    study.refresh_from_db()
    for assignment in Assignment.objects.all()[:3]:
        study.name = str(assignment.pk)
        study.save()
        with django_assert_num_queries(1):
            (found,) = find(assignment.pk, study.launched_at)
            assert (found, found.reader.study.name) == (assignment, study.name)
    assert len(builds) == 1


@pytest.mark.django_db(transaction=True)
def test_threads_get_their_own_rows():
    users, rows = [make_user() for _ in range(4)], compiled(named)

    def found(user):
        try:
            return {each for _ in range(200) for each in rows("", user.pk)}
        finally:
            connection.close()

    with ThreadPoolExecutor(len(users)) as pool:
        assert list(pool.map(found, users)) == [{user} for user in users]
