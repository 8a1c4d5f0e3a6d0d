"""Importing through the upload API, as the browser does."""

from pathlib import Path
from typing import Any

from benchmarks.harness.client import Client


def import_folder(client: Client, dataset: str, folder: Path, labels: Path | None = None) -> str:
    """Upload every file, wait for the job, dismiss the import, and return its report page."""
    sheets = {"labels": labels.read_bytes()} if labels else {}
    addresses = _post(client, "/api/v1/imports/", {"dataset": dataset}, sheets)["addresses"]
    for file in sorted(folder.rglob("*")):
        if file.is_file() and file != labels:
            name = file.relative_to(folder.parent).as_posix()
            _post(client, addresses["files"], {"name": name}, {"file": file.read_bytes()})
    client.call(addresses["start"])
    report = client.wait_for_job(addresses["page"])
    client.submit(f"{addresses['page']}dismiss/")
    return report


def _post(client: Client, path: str, fields: dict[str, str], files: dict[str, bytes]) -> Any:
    headers = {"X-CSRFToken": client.session.cookies.get("csrftoken") or ""}
    response = client.session.post(client.address + path, fields, files=files, headers=headers)
    response.raise_for_status()
    return response.json()
