"""Creating and blocking accounts. There is no open sign-up."""

from allauth.account.models import EmailAddress
from allauth.mfa.models import Authenticator
from django.contrib.auth import SESSION_KEY
from django.contrib.auth.tokens import default_token_generator
from django.contrib.sessions.models import Session
from django.core.signing import Signer
from django.db import transaction
from django.utils.http import urlsafe_base64_encode

from evaluation.errors import InputError
from readerstudy.accounts.models import User
from readerstudy.accounts.tokens import revoke_all_tokens
from readerstudy.audit.models import record


def needs_setup() -> bool:
    return not User.objects.exists()


def setup_token() -> str:
    """Proves that whoever sets up a public server can see its console."""
    return Signer().signature("first administrator")


@transaction.atomic
def create_first_administrator(user: User) -> None:
    if not needs_setup():
        raise InputError("This server already has an administrator.")
    user.is_superuser = True
    user.save()
    record(user, "created the first administrator", user)


@transaction.atomic
def invite(user: User, actor: User) -> None:
    """Save a new account, which cannot sign in until its owner follows an invitation."""
    user.invited_by = actor
    user.set_unusable_password()
    user.save()
    record(actor, "invited", user, can_coordinate=user.can_coordinate)


def may_issue_invitation(user: User, actor: User) -> bool:
    """A link sets the password, so only administrators may issue one for an account in use."""
    return actor.is_superuser or is_own_guest(user, actor)


def is_own_guest(user: User, actor: User) -> bool:
    return user.invited_by_id == actor.pk and not (user.has_joined or user.is_coordinator)


def issue_invitation(user: User, actor: User) -> dict[str, str]:
    """The parts of a link that expires, and that stops working once a password is set."""
    if not may_issue_invitation(user, actor):
        raise InputError(f"Only an administrator can make a new link for {user}.")
    _end_invitations(user)
    record(actor, "issued an invitation", user)
    return {
        "uidb64": urlsafe_base64_encode(str(user.pk).encode()),
        "token": default_token_generator.make_token(user),
    }


def _end_invitations(user: User) -> None:
    """Links are signed with the password's stand-in, so a new one ends those sent before."""
    if not user.has_joined:
        user.set_unusable_password()
        user.save(update_fields=["password"])


@transaction.atomic
def change_account(user: User, actor: User, **changes: object) -> None:
    """Blocking, with `is_active=False`, also ends the person's sessions and tokens."""
    if user == actor and not all(changes.get(name, True) for name in ("is_active", "is_superuser")):
        raise InputError("Another administrator has to do that, so that the server keeps one.")
    new = {name: value for name, value in changes.items() if value != getattr(user, name)}
    if new:
        old = {name: getattr(user, name) for name in new}
        User.objects.filter(pk=user.pk).update(**new)
        user.refresh_from_db()
        record(actor, "changed an account", user, old=old, new=new)
    if "email" in new:
        # allauth would go on sending password links to an address that it has once stored.
        EmailAddress.objects.filter(user=user).delete()
    if new.keys() - {"name"}:
        _end_invitations(user)
    if new.get("is_active") is False:
        revoke_all_tokens(user)
        for session in Session.objects.all():
            if session.get_decoded().get(SESSION_KEY) == str(user.pk):
                session.delete()


@transaction.atomic
def reset_second_factor(user: User, actor: User) -> None:
    Authenticator.objects.filter(user=user).delete()
    record(actor, "removed the second factor", user)
