"""Where things are kept: the data folder, the database, the broker and stored files."""

import os
import ssl
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import environ

from readerstudy.cli import home_folder
from readerstudy.settings import variables

variables.refuse_unknown()

HOME = home_folder()
# Uploads in transit hold patient identifiers, so they stay out of the shared temporary folder.
FILE_UPLOAD_TEMP_DIR = HOME / "tmp"
try:
    HOME.mkdir(mode=0o700, parents=True, exist_ok=True)
    FILE_UPLOAD_TEMP_DIR.mkdir(mode=0o700, exist_ok=True)
except OSError as error:
    variables.refuse("HOME", f"must be a folder that can be written to ({error.strerror})")

IMPORT_ROOT = variables.text("IMPORT_ROOT")
if IMPORT_ROOT and not Path(IMPORT_ROOT).is_dir():
    variables.refuse("IMPORT_ROOT", "must be a folder")


def _need_extra(name: str, module: str) -> None:
    if not find_spec(module):
        variables.refuse(name, "needs the “server” extra: pip install '.[server]'")


def _database() -> dict[str, Any]:
    if url := variables.address("DATABASE_URL", "postgres", "postgresql", needs_host=False):
        _need_extra("DATABASE_URL", "psycopg")
        config = environ.Env.db_url_config(url)
        if not config.get("NAME"):
            variables.refuse("DATABASE_URL", "must end with the database’s name")
        return config | {"OPTIONS": {"connect_timeout": 5} | config.get("OPTIONS", {})}
    return {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": HOME / "database.sqlite3",
        # SQLite's defaults fail concurrent writers with "database is locked".
        "OPTIONS": {
            "transaction_mode": "IMMEDIATE",
            "timeout": 20,
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
        },
    }


DATABASES = {"default": _database() | {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
# Sign-in rate limits use the cache, and must not fail with the broker.
CACHES = {
    "default": {"BACKEND": "django.core.cache.backends.db.DatabaseCache", "LOCATION": "cache"}
}

BROKER_FILE = HOME / "broker.sqlite3"
if _redis := variables.address("BROKER_URL", "redis", "rediss"):
    # A page that queues a job must not wait for a broker that is down.
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "max_retries": 0,
        "socket_connect_timeout": 2,
        "socket_timeout": 5,
    }
    # kombu would accept any certificate.
    if _redis.startswith("rediss") and "ssl_cert_reqs" not in _redis:
        CELERY_BROKER_USE_SSL = {"ssl_cert_reqs": ssl.CERT_REQUIRED}
# Celery prefers these to our settings, and they may be meant for another program.
for _name in ("CELERY_BROKER_URL", "CELERY_BROKER_READ_URL", "CELERY_BROKER_WRITE_URL"):
    os.environ.pop(_name, None)
CELERY_BROKER_URL = _redis or f"sqla+sqlite:///{BROKER_FILE}"
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_PUBLISH_RETRY = False
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_WORKER_PREFETCH_MULTIPLIER = 1


def _storage(folder: str) -> dict[str, Any]:
    if not (bucket := variables.text("S3_BUCKET")):
        if variables.text("S3_URL") or variables.text("S3_KEY_ID"):
            variables.refuse("S3_BUCKET", "must be set with the other S3 settings")
        options: dict[str, Any] = {"location": HOME / folder}
        return {"BACKEND": "readerstudy.operations.disk.DiskStorage", "OPTIONS": options}
    _need_extra("S3_BUCKET", "storages")
    options = {
        "bucket_name": bucket,
        "location": folder,
        "endpoint_url": variables.address("S3_URL", "https", "http") or None,
        "region_name": variables.text("S3_REGION") or None,
        "access_key": variables.text("S3_KEY_ID", needed_by="S3_BUCKET"),
        "secret_key": variables.text("S3_SECRET", needed_by="S3_BUCKET"),
    }
    return {"BACKEND": "readerstudy.operations.bucket.BucketStorage", "OPTIONS": options}


MEDIA_ROOT = HOME / "files"
STORAGES = {
    "default": _storage("files"),
    "staging": _storage("staging"),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
FILE_UPLOAD_PERMISSIONS = 0o600
FILE_UPLOAD_DIRECTORY_PERMISSIONS = 0o700

SENDS_EMAIL = bool(variables.address("EMAIL_URL", "smtp+tls", "smtp+ssl", "smtp", "smtps"))
if SENDS_EMAIL:
    variables.text("URL", needed_by="EMAIL_URL")
    vars().update(environ.Env.email_url_config(variables.text("EMAIL_URL")))
    DEFAULT_FROM_EMAIL = variables.text("EMAIL_FROM", needed_by="EMAIL_URL")
    EMAIL_TIMEOUT = 10
