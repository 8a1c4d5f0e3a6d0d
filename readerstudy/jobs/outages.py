"""Telling a failure of the machinery from a fault in the work."""

import errno

from django.db import InterfaceError, OperationalError

DISK_FULL = "The server’s disk is full. Ask its administrator to make room, then try again."


def is_disk_full(error: BaseException) -> bool:
    return (
        getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        or getattr(error.__cause__, "sqlite_errorname", "") == "SQLITE_FULL"
        or getattr(error.__cause__, "sqlstate", "") == "53100"  # PostgreSQL's disk_full
    )


def is_bucket_error(error: BaseException) -> bool:
    """By name, since boto3 is installed only where a bucket is used."""
    return type(error).__module__.startswith(("botocore.", "boto3."))


def is_outage(error: BaseException) -> bool:
    """Whether the database or the bucket was out of reach, so that a later try may succeed."""
    return isinstance(error, OperationalError | InterfaceError) or is_bucket_error(error)
