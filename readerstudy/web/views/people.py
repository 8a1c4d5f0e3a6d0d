"""Setting up, signing in, invitations and the administrator's list of people."""

from ipaddress import ip_address
from typing import Any

from allauth.account.decorators import reauthentication_required
from allauth.account.views import login as allauth_login
from allauth.account.views import password_reset
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import PasswordResetConfirmView
from django.contrib.messages.views import SuccessMessageMixin
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse, reverse_lazy
from django.utils.crypto import constant_time_compare
from django.utils.html import format_html
from django.views.decorators.cache import never_cache
from knox.models import AuthToken

from readerstudy.accounts import people, tokens
from readerstudy.accounts.mail import can_send_email, send_email
from readerstudy.accounts.models import User
from readerstudy.audit.models import record
from readerstudy.studies.roles import refuse_if_unblinded
from readerstudy.web.access import (
    administrator,
    public_address,
    refusals_shown,
    signed_in,
    submitted,
)
from readerstudy.web.forms.people import AccountForm, InviteForm, SetupForm


@login_not_required
def sign_in(request: HttpRequest) -> HttpResponse:
    return redirect("setup") if people.needs_setup() else allauth_login(request)


@login_not_required
def reset_password(request: HttpRequest) -> HttpResponse:
    return password_reset(request) if can_send_email() else render(request, "account/no_email.html")


@never_cache
def own_account(request: HttpRequest) -> HttpResponse:
    if "revoke" in request.POST:
        tokens.revoke_token(signed_in(request), request.POST["revoke"].replace("\0", ""))
        return redirect("account")
    if request.method == "POST":
        # A token outlives the session, so an unattended screen must not be enough to get one.
        has_password = signed_in(request).has_usable_password()
        return reauthentication_required(_make_token, enabled=has_password)(request)
    return _account_page(request)


def _make_token(request: HttpRequest) -> HttpResponse:
    """It is shown in the reply itself, so that it is never stored in a session."""
    return _account_page(request, tokens.create_token(signed_in(request)))


def _account_page(request: HttpRequest, token: str = "") -> HttpResponse:
    user = signed_in(request)
    context = {"token": token, "tokens": AuthToken.objects.filter(user=user).order_by("created")}
    return render(request, "account/own.html", context)


@login_not_required
def setup(request: HttpRequest) -> HttpResponse:
    if not people.needs_setup():
        raise Http404
    is_local = not settings.PUBLIC_URL and ip_address(request.META["REMOTE_ADDR"]).is_loopback
    if not is_local and not constant_time_compare(
        request.GET.get("token", ""), people.setup_token()
    ):
        return render(request, "people/setup.html", status=403)
    form = SetupForm(submitted(request))
    if form.is_valid():
        with refusals_shown(request):
            user = form.save(commit=False)
            people.create_first_administrator(user)
            login(request, user)
        return redirect("home")
    return render(request, "people/setup.html", {"form": form})


class Invitation(SuccessMessageMixin, PasswordResetConfirmView):
    template_name = "people/invitation.html"
    success_url = reverse_lazy("account_login")
    success_message = "Your password is set. Sign in with it."

    def form_valid(self, form: Any) -> HttpResponse:
        tokens.revoke_all_tokens(form.user)
        record(form.user, "set a password by link", form.user)
        return super().form_valid(form)


def send_invitation(request: HttpRequest, user: User) -> tuple[str, bool]:
    """The link, and whether it was emailed."""
    path = reverse("invitation", kwargs=people.issue_invitation(user, signed_in(request)))
    link = public_address(request, path)
    return link, send_email(user, "invitation", {"sender": signed_in(request), "link": link})


def show_invitation(request: HttpRequest, user: User) -> None:
    link, was_sent = send_invitation(request, user)
    opening = f"This link was emailed to {user}" if was_sent else f"Send {user} this link"
    text = '{}. It sets a password once, within a week: <code class="link">{}</code>'
    messages.success(request, format_html(text, opening, link))


def people_list(request: HttpRequest) -> HttpResponse:
    actor = administrator(request)
    form = InviteForm(submitted(request))
    if form.is_valid():
        people.invite(form.instance, actor)
        show_invitation(request, form.instance)
        return redirect("people")
    return render(request, "people/list.html", {"form": form, "people": User.objects.all()})


def person(request: HttpRequest, user_id: int) -> HttpResponse:
    actor, user = administrator(request), get_object_or_404(User, pk=user_id)
    # The form changes its instance as it validates, and the trail needs the old values.
    data = request.POST if "save" in request.POST else None
    form = AccountForm(data, instance=User.objects.get(pk=user_id))
    if request.method == "POST" and not form.errors:
        with refusals_shown(request):
            if form.is_bound:
                with transaction.atomic():
                    people.change_account(user, actor, **form.cleaned_data)
                    if "is_superuser" in form.changed_data:
                        refuse_if_unblinded(user)
            elif "second_factor" in request.POST:
                people.reset_second_factor(user, actor)
                messages.success(request, f"{user} can sign in with their password alone.")
            else:
                show_invitation(request, user)
        return redirect("people")
    return render(request, "people/person.html", {"person": user, "form": form})
