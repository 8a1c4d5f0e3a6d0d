"""Settings. Everything works unconfigured; `docs/commands.md` lists what can be set."""

import os
import secrets
import tempfile
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import urljoin, urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured

from evaluation.resources import RESOURCES
from readerstudy.cli import home_folder

env = environ.Env()

# A read that was open before this moment has lived through a restart.
STARTED_AT = datetime.now(UTC)

HOME = home_folder()
HOME.mkdir(mode=0o700, parents=True, exist_ok=True)
# Uploads in transit hold patient identifiers, so they stay out of the shared temporary folder.
FILE_UPLOAD_TEMP_DIR = HOME / "tmp"
FILE_UPLOAD_TEMP_DIR.mkdir(mode=0o700, exist_ok=True)


def _generated_key(path: Path) -> str:
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
            print(secrets.token_urlsafe(48), file=draft, flush=True)
            # Linking is atomic, so processes that start together agree on one key.
            os.link(draft.name, path)
    return path.read_text().strip()


SECRET_KEY = _generated_key(HOME / "secret.key")
# Apart from the secret, so that rotating that one does not rename every patient.
PSEUDONYM_KEY = _generated_key(HOME / "pseudonym.key")

PUBLIC_URL = env.str("READERSTUDY_URL", default="").rstrip("/")
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", *filter(None, [urlsplit(PUBLIC_URL).hostname])]

DATABASES = {
    "default": env.db_url_config(env.str("READERSTUDY_DATABASE_URL", default="") or "sqlite://")
}
DATABASES["default"] |= {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    DATABASES["default"] |= {
        "NAME": HOME / "database.sqlite3",
        # SQLite's defaults fail concurrent writers with "database is locked".
        "OPTIONS": {
            "transaction_mode": "IMMEDIATE",
            "timeout": 20,
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
        },
    }
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
# Sign-in rate limits use the cache, and must not fail with the broker.
CACHES = {
    "default": {"BACKEND": "django.core.cache.backends.db.DatabaseCache", "LOCATION": "cache"}
}

CELERY_BROKER_URL = (
    env.str("READERSTUDY_BROKER_URL", default="") or f"sqla+sqlite:///{HOME}/broker.sqlite3"
)
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_PUBLISH_RETRY = False
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_WORKER_PREFETCH_MULTIPLIER = 1

IMPORT_ROOT = env.str("READERSTUDY_IMPORT_ROOT", default="")

MEDIA_ROOT = HOME / "files"
STORAGES = {
    "default": {"BACKEND": "django.core.files.storage.FileSystemStorage"},
    "staging": {
        "BACKEND": "django.core.files.storage.FileSystemStorage",
        "OPTIONS": {"location": HOME / "staging", "allow_overwrite": True},
    },
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
FILE_UPLOAD_PERMISSIONS = 0o600
FILE_UPLOAD_DIRECTORY_PERMISSIONS = 0o700

INSTALLED_APPS = [
    "readerstudy.web",
    "readerstudy.operations",
    "readerstudy.reading",
    "readerstudy.studies",
    "readerstudy.surveys",
    "readerstudy.ai",
    "readerstudy.library",
    "readerstudy.jobs",
    "readerstudy.accounts",
    "readerstudy.audit",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
    "django_filters",
    "django_htmx",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "knox",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "csp.middleware.CSPMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
]
ROOT_URLCONF = "readerstudy.web.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [RESOURCES / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": ["django.templatetags.static", "readerstudy.web.filters"],
        },
    }
]
FORM_RENDERER = "django.forms.renderers.TemplatesSetting"
# Messages can carry invitation links, which must not sit in a cookie.
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 0
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "img-src": ["'self'", "data:"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
    }
}

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "UserAttributeSimilarity")
]
ACCOUNT_ADAPTER = "readerstudy.accounts.adapters.AccountAdapter"
ACCOUNT_EMAIL_SUBJECT_PREFIX = ""
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_SESSION_REMEMBER = False
LOGIN_REDIRECT_URL = "home"
PASSWORD_RESET_TIMEOUT = 7 * 24 * 3600
# Addresses are entered by whoever invites, and their owners cannot change them.
MFA_ALLOW_UNVERIFIED_EMAIL = True
MFA_TOTP_ISSUER = "readerstudy"

SENDS_EMAIL = bool(env.str("READERSTUDY_EMAIL_URL", default=""))
if SENDS_EMAIL:
    if not PUBLIC_URL:
        raise ImproperlyConfigured("READERSTUDY_EMAIL_URL needs READERSTUDY_URL, for its links.")
    vars().update(env.email_url("READERSTUDY_EMAIL_URL"))
    DEFAULT_FROM_EMAIL = env.str("READERSTUDY_EMAIL_FROM")
    EMAIL_TIMEOUT = 10

if _issuer := env.str("READERSTUDY_OIDC_URL", default=""):
    SOCIALACCOUNT_PROVIDERS = {
        "openid_connect": {
            "OAUTH_PKCE_ENABLED": True,
            "APPS": [
                {
                    "provider_id": "institution",
                    "name": env.str("READERSTUDY_OIDC_NAME", default="your institution"),
                    "client_id": env.str("READERSTUDY_OIDC_CLIENT_ID"),
                    "secret": env.str("READERSTUDY_OIDC_SECRET"),
                    "settings": {"server_url": _issuer},
                }
            ],
        }
    }
    # Browsers apply this rule to where the sign-in form is redirected.
    CONTENT_SECURITY_POLICY["DIRECTIVES"]["form-action"].append(urljoin(_issuer, "/"))

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "rest_framework.authentication.SessionAuthentication",
        "knox.auth.TokenAuthentication",
    ],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "EXCEPTION_HANDLER": "readerstudy.web.api.errors.handle_error",
}

TIME_ZONE = "UTC"
USE_I18N = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        # Its warnings quote addresses, which can hold invitation tokens.
        "django.request": {"level": "ERROR"},
        # Its warnings quote header values.
        "pydicom": {"level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
    },
}
