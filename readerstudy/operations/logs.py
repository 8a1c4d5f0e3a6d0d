"""Log lines as JSON, without the values that could be a patient's data or a token."""

import json
import logging
import re
import traceback
from datetime import UTC, datetime
from typing import Any

# Libraries put addresses, paths and quoted values into their messages.
_VALUES = re.compile(r"""\S*/\S*|'[^']*'|"[^"]*"|“[^”]*”""")


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, Any] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": _VALUES.sub("…", record.getMessage().partition("\n")[0]),
        }
        if request := getattr(record, "request", None):
            # The route's pattern, since an address can hold an invitation or a search.
            line["route"] = getattr(getattr(request, "resolver_match", None), "route", None)
            line["status"] = getattr(record, "status_code", None)
        if record.exc_info and (error := record.exc_info[1]):
            line["errors"] = _describe(error)
        return json.dumps(line, ensure_ascii=False)


def _describe(error: BaseException) -> list[dict[str, Any]]:
    """An error and its causes. Their texts stay out, since they quote whatever was being read."""
    frames = traceback.extract_tb(error.__traceback__)
    own: dict[str, Any] = {
        "type": f"{type(error).__module__}.{type(error).__name__}",
        "stack": [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames],
    }
    if code := getattr(error, "strerror", None) or getattr(error, "sqlite_errorname", None):
        own["code"] = code
    return [own, *(_describe(error.__cause__) if error.__cause__ else [])]
