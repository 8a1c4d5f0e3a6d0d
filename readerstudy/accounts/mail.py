"""Email, which is optional: everything also works through links passed on by hand."""

import logging
from collections.abc import Mapping
from typing import Any

from django.conf import settings
from django.core.mail import send_mail
from django.template.loader import render_to_string

from readerstudy.accounts.models import User

logger = logging.getLogger(__name__)


def can_send_email() -> bool:
    return settings.SENDS_EMAIL


def send_email(user: User, template: str, context: Mapping[str, Any]) -> bool:
    """Whether it went. The template's first line is the subject."""
    if not (can_send_email() and user.email):
        return False
    text = render_to_string(f"email/{template}.txt", {"person": user, **context})
    subject, _, body = text.strip().partition("\n\n")
    try:
        send_mail(" ".join(subject.split()), body, None, [user.email])
    except OSError as error:
        # The server's own words may quote the address.
        logger.warning("An email could not be sent (%s).", type(error).__name__)
        return False
    return True
