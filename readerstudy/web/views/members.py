"""The people of one study."""

from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from readerstudy.accounts.people import invite, may_issue_invitation
from readerstudy.studies.models import Role
from readerstudy.studies.roles import add_member, remove_member
from readerstudy.web.access import refusals_shown, signed_in, study_as
from readerstudy.web.forms.people import MemberForm, NewMemberForm
from readerstudy.web.views.people import show_invitation


def members(request: HttpRequest, study_id: int) -> HttpResponse:
    study, actor = study_as(request, study_id, Role.COORDINATOR), signed_in(request)
    known = MemberForm(request.POST if "add" in request.POST else None, study)
    new = NewMemberForm(request.POST if "invite" in request.POST else None, study)
    if known.is_valid() or new.is_valid():
        person = new.instance if new.is_bound else known.cleaned_data["person"]
        chosen = (new if new.is_bound else known).cleaned_data
        with refusals_shown(request):
            with transaction.atomic():
                if new.is_bound:
                    invite(person, actor)
                for role in chosen["roles"]:
                    add_member(study, person, role, actor, chosen.get("site", ""))
            # Only now, since a slow mail server must not hold the database.
            if new.is_bound:
                show_invitation(request, person)
        return redirect("study-people", study.pk)
    rows = [
        (each, not each.user.has_joined and may_issue_invitation(each.user, actor))
        for each in study.memberships.select_related("user").order_by("user__username", "role")
    ]
    context = {"study": study, "members": rows, "known_form": known, "new_form": new}
    return render(request, "studies/people.html", context)


@require_POST
def member(request: HttpRequest, study_id: int, membership_id: int) -> HttpResponse:
    study = study_as(request, study_id, Role.COORDINATOR)
    membership = get_object_or_404(study.memberships, pk=membership_id)
    with refusals_shown(request):
        if "remove" in request.POST:
            remove_member(membership, signed_in(request))
        else:
            show_invitation(request, membership.user)
    return redirect("study-people", study.pk)
