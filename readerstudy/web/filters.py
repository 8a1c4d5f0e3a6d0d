"""Template filters and tags, available in every template."""

import json
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from django import template
from django.http import HttpRequest
from django.templatetags.static import static
from django.urls import reverse
from django.utils.html import format_html, format_html_join
from django.utils.safestring import mark_safe

from evaluation.estimates import format_p
from readerstudy.results.report import wording
from readerstudy.studies.models import Study
from readerstudy.studies.protocol import TITLES
from readerstudy.web.access import signed_in

_STATIC = Path(__file__).with_name("static")

register = template.Library()
register.filter("as_json", json.dumps)
register.filter("p_value", format_p)
register.filter("value", wording.number)
register.filter("interval", wording.interval)


@register.filter
def difference(number: float, fom: str) -> str:
    return wording.number(number, fom, signed=True)


@register.filter
def moment(at: datetime) -> str:
    """`times.js` rewrites this in the visitor's time zone."""
    text = at.astimezone(UTC).strftime("%Y-%m-%d %H:%M UTC")
    return format_html('<time datetime="{}">{}</time>', at.isoformat(), text)


@register.simple_tag
def site_sections(request: HttpRequest) -> list[tuple[str, str, bool]]:
    """The main navigation: each label and address, and whether the page lies within it."""
    user, section = signed_in(request), request.path.split("/")[1]
    offered = [
        ("Studies", "home", True, ("", "studies")),
        ("Library", "library", user.is_coordinator, ("library",)),
        ("Models", "models", user.is_coordinator, ("models", "benchmarks")),
        ("Surveys", "surveys", user.is_coordinator, ("surveys",)),
        ("Plan", "plan", user.is_coordinator, ("plan",)),
        ("Analyse a file", "analyze", True, ("analyze",)),
        ("People", "people", user.is_superuser, ("people", "audit")),
        ("Status", "status", user.is_superuser, ("status",)),
    ]
    return [(label, reverse(name), section in own) for label, name, may, own in offered if may]


@register.simple_tag
def study_tabs(study: Study, here: str) -> list[tuple[str, str, bool]]:
    """Each tab's label and address, and whether it is the current one."""
    tabs = {"study": "Overview"}
    if study.state == Study.State.DRAFT:
        tabs |= {name: title for name, title in TITLES.items() if name != "assumptions"}
        tabs |= {"study-people": "People"}
    else:
        tabs |= {"study-protocol": "Protocol", "cases": "Cases", "study-people": "People"}
        tabs |= {"study-deviations": "Deviations", "results": "Results"}
    tabs |= {"study-audit": "Audit trail"}

    def address(name: str) -> str:
        if name in TITLES:
            return reverse("study-section", args=[study.pk, name])
        return reverse(name, args=[study.pk])

    return [(label, address(name), name == here) for name, label in tabs.items()]


@register.simple_tag
@cache
def preload_modules(*patterns: str) -> str:
    """Otherwise the browser finds each level of imports only after fetching the one before."""
    paths = sorted(path for pattern in patterns for path in _STATIC.glob(f"./{pattern}"))
    addresses = [(static(path.relative_to(_STATIC).as_posix()),) for path in paths]
    return format_html_join("\n", '<link rel="modulepreload" href="{}">', addresses)


@register.simple_tag
def stylesheet_text(name: str) -> str:
    """For a file that must stand alone."""
    return mark_safe(Path(f"{_STATIC}/{name}").read_text(encoding="utf-8"))
