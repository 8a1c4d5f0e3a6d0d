"""Template filters, available in every template."""

from datetime import UTC, datetime

from django import template
from django.utils.html import format_html

from evaluation.estimates import format_p
from readerstudy.results.wording import format_interval, format_value

register = template.Library()
register.filter("p_value", format_p)
register.filter("value", format_value)
register.filter("interval", format_interval)


@register.filter
def difference(number: float, fom: str) -> str:
    return format_value(number, fom, signed=True)


@register.filter
def moment(at: datetime) -> str:
    """`times.js` rewrites this in the visitor's time zone."""
    text = at.astimezone(UTC).strftime("%Y-%m-%d %H:%M UTC")
    return format_html('<time datetime="{}">{}</time>', at.isoformat(), text)
