"""Where allauth departs from its defaults."""

from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from django.http import HttpRequest

from readerstudy.accounts.models import User
from readerstudy.accounts.tokens import revoke_all_tokens
from readerstudy.audit.models import record


class AccountAdapter(DefaultAccountAdapter):
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        """OpenID Connect asks this too, so it can only sign in people who were invited."""
        return False

    def login(self, request: HttpRequest, user: User) -> None:
        super().login(request, user)
        record(user, "signed in", user)

    def set_password(self, user: User, password: str, **options: Any) -> None:
        super().set_password(user, password, **options)
        revoke_all_tokens(user)
        record(user, "changed their password", user)
