"""Keeping an anonymous survey's rows from telling who gave them."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from django.db import connection, transaction

from readerstudy.surveys.models import GROUPINGS, Response, Survey

SMALLEST_GROUP = 5
FEWEST_RESPONSES = 3
"""With two, each respondent could work out the other's answers."""
_UNLINKED = ("answers", "importance", "background", "is_imported")


def store_unlinked(survey: Survey, added: Sequence[Response]) -> None:
    """Call with the survey locked.

    Databases number rows as they arrive (SQLite's rowid; PostgreSQL's ctid and xmin, which would
    also match the ticket's). So every row is written again, in the order of its random key.
    """
    comments = [each.comment for each in added if each.comment]
    survey.anonymous_comments = sorted([*survey.anonymous_comments, *comments])
    survey.save()
    bare = [
        Response(survey=survey, **{name: getattr(r, name) for name in _UNLINKED}) for r in added
    ]
    _rewrite(survey, [*survey.responses.all(), *bare])


def forget_people(survey: Survey) -> None:
    """At closing, erase who took part and every background that fewer than five share."""
    survey.tickets.update(is_used=False)
    survey.responses.update(is_imported=False)
    responses = list(survey.responses.all())
    hide_small_groups([each.background for each in responses])
    _rewrite(survey, responses)


def hide_small_groups(backgrounds: Sequence[dict[str, str]]) -> None:
    """Each question is split within the groups of those before, so combinations are safe too."""
    cells = [list(backgrounds)]
    for question in GROUPINGS:
        smaller: dict[tuple[int, str], list[dict[str, str]]] = defaultdict(list)
        for number, cell in enumerate(cells):
            shown = _showable(Counter(each.get(question, "") for each in cell))
            for each in cell:
                if each.get(question) not in shown:
                    each.pop(question, None)
                smaller[number, each.get(question, "")].append(each)
        cells = list(smaller.values())


def _showable(sizes: Counter[str]) -> list[str]:
    shown = [name for name, size in sizes.most_common() if name and size >= SMALLEST_GROUP]
    hidden = sizes.total() - sum(sizes[name] for name in shown)
    # Subtracting the shown groups from the whole would give a small remainder's answers away.
    return shown[:-1] if 0 < hidden < SMALLEST_GROUP else shown


def _rewrite(survey: Survey, responses: Sequence[Response]) -> None:
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA secure_delete = ON")
        transaction.on_commit(_empty_journal, robust=True)
    survey.responses.all().delete()
    Response.objects.bulk_create(sorted(responses, key=lambda each: each.pk))


def _empty_journal() -> None:
    """SQLite's journal holds the earlier versions of the rows, in order."""
    with connection.cursor() as cursor:
        (patience,) = cursor.execute("PRAGMA busy_timeout").fetchone()
        # Waiting for a long query to end would hold up every reader's answer meanwhile.
        cursor.execute("PRAGMA busy_timeout = 100")
        try:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {patience:d}")
