"""Setting up, signing in, invitations and the administrator's list of people."""

from ipaddress import ip_address

from allauth.account.views import login as allauth_login
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import PasswordResetConfirmView
from django.contrib.messages.views import SuccessMessageMixin
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse, reverse_lazy
from django.utils.crypto import constant_time_compare
from django.utils.html import format_html
from django.views.decorators.http import require_POST

from readerstudy.accounts import people
from readerstudy.accounts.models import User
from readerstudy.web.access import administrator, refusals_shown, signed_in, submitted
from readerstudy.web.forms.people import InviteForm, SetupForm


@login_not_required
def sign_in(request: HttpRequest) -> HttpResponse:
    return redirect("setup") if people.needs_setup() else allauth_login(request)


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


def show_invitation(request: HttpRequest, user: User) -> None:
    path = reverse("invitation", kwargs=people.issue_invitation(user, signed_in(request)))
    link = settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path)
    text = 'Send {} this link. It sets a password once, within a week: <code class="link">{}</code>'
    messages.success(request, format_html(text, user, link))


def people_list(request: HttpRequest) -> HttpResponse:
    actor = administrator(request)
    form = InviteForm(submitted(request))
    if form.is_valid():
        people.invite(form.instance, actor)
        show_invitation(request, form.instance)
        return redirect("people")
    return render(request, "people/list.html", {"form": form, "people": User.objects.all()})


@require_POST
def new_invitation(request: HttpRequest, user_id: int) -> HttpResponse:
    administrator(request)
    show_invitation(request, get_object_or_404(User, pk=user_id))
    return redirect("people")
