"""Keys, HTTPS, sessions and signing in."""

import os
import secrets
import tempfile
from contextlib import suppress
from urllib.parse import urljoin, urlsplit

from readerstudy.settings import variables
from readerstudy.settings.services import HOME

_SHORTEST_KEY = 50
KEY_FILES = {"SECRET_KEY": "secret.key", "PSEUDONYM_KEY": "pseudonym.key"}


def _key(name: str) -> str:
    path = HOME / KEY_FILES[name]
    if not (variables.text(name) or path.exists()):
        with tempfile.NamedTemporaryFile("w", dir=HOME) as draft, suppress(FileExistsError):
            print(secrets.token_urlsafe(48), file=draft, flush=True)
            os.fsync(draft.fileno())
            # Linking is atomic, so processes that start together agree on one key.
            os.link(draft.name, path)
    key = variables.text(name) or path.read_text().strip()
    if len(key) < _SHORTEST_KEY or len(set(key)) < 10:
        variables.refuse(name, f"or {path.name} must hold {_SHORTEST_KEY} random characters")
    return key


SECRET_KEY = _key("SECRET_KEY")
# Apart from the secret, so that rotating that one does not rename every patient.
PSEUDONYM_KEY = _key("PSEUDONYM_KEY")

PUBLIC_URL = variables.site_address("URL")
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", *filter(None, [urlsplit(PUBLIC_URL).hostname])]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []

USES_HTTPS = PUBLIC_URL.startswith("https:")
# Without this count, everybody behind a proxy would share one limit on failed sign-ins.
ALLAUTH_TRUSTED_PROXY_COUNT = variables.number("PROXIES", int(USES_HTTPS), int(USES_HTTPS), 9)
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = USES_HTTPS
if USES_HTTPS:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_HOST = urlsplit(PUBLIC_URL).netloc
    SECURE_REDIRECT_EXEMPT = [r"^health/$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
# HSTS for subdomains and browsers' preload lists would bind the rest of an institution's domain.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
if not PUBLIC_URL:
    # Without an address only loopback is served, where there is no HTTPS to insist on.
    SILENCED_SYSTEM_CHECKS += ["security.W004", "security.W008", "security.W012", "security.W016"]

SESSION_ENGINE = "readerstudy.accounts.sessions"
# A session ends this long after it was last saved, which only activity does.
SESSION_COOKIE_AGE = 60 * variables.number("IDLE_MINUTES", 30, 5, 20_160)
SESSION_EXPIRE_AT_BROWSER_CLOSE = True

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
AUTHENTICATION_BACKENDS = ["readerstudy.accounts.sessions.AuthenticationBackend"]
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

if _issuer := variables.address("OIDC_URL", "https", "http"):
    SOCIALACCOUNT_PROVIDERS = {
        "openid_connect": {
            "OAUTH_PKCE_ENABLED": True,
            "APPS": [
                {
                    "provider_id": "institution",
                    "name": variables.text("OIDC_NAME") or "your institution",
                    "client_id": variables.text("OIDC_CLIENT_ID", needed_by="OIDC_URL"),
                    "secret": variables.text("OIDC_SECRET", needed_by="OIDC_URL"),
                    "settings": {"server_url": _issuer},
                }
            ],
        }
    }
    # Browsers apply this rule to where the sign-in form is redirected.
    CONTENT_SECURITY_POLICY["DIRECTIVES"]["form-action"].append(urljoin(_issuer, "/"))
