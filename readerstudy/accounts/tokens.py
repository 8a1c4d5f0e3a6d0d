"""Tokens for the API. Only their hashes are stored."""

from datetime import timedelta

from django.db import transaction
from knox.models import AuthToken

from readerstudy.accounts.models import User
from readerstudy.audit.models import record

LIFETIME = timedelta(days=90)


@transaction.atomic
def create_token(user: User) -> str:
    stored, token = AuthToken.objects.create(user, LIFETIME)
    record(user, "made an API token", user, starts=stored.token_key[:6])
    return token


@transaction.atomic
def revoke_token(user: User, token_key: str) -> None:
    if AuthToken.objects.filter(user=user, token_key=token_key).delete()[0]:
        record(user, "revoked an API token", user, starts=token_key[:6])


def revoke_all_tokens(user: User) -> None:
    """When an account is blocked or recovered, since a token needs no password."""
    AuthToken.objects.filter(user=user).delete()
