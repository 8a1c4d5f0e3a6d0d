"""Finding who sent a request: Django's two lookups, compiled, since every request makes both."""

from datetime import datetime
from typing import Any

from allauth.account import auth_backends
from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.db.models import QuerySet
from django.utils import timezone

from readerstudy.accounts.models import User
from readerstudy.compiled import compiled


class SessionStore(db.SessionStore):
    def load(self) -> dict[str, Any]:
        found = _live_data(str(self.session_key), timezone.now())
        return self.decode(found[0]) if found else super().load()


class AuthenticationBackend(auth_backends.AuthenticationBackend):
    def get_user(self, user_id: int) -> User | None:
        return next(filter(self.user_can_authenticate, _users(user_id)), None)


@compiled
def _live_data(key: str, now: datetime) -> QuerySet[Session, str]:
    live = Session.objects.filter(pk=key, expire_date__gt=now)
    return live.values_list("session_data", flat=True)


@compiled
def _users(user_id: int) -> QuerySet[User]:
    return User.objects.filter(pk=user_id).order_by()
