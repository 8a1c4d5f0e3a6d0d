"""A person's session over HTTP, using the same forms and API as a browser."""

import re
import time
from html.parser import HTMLParser
from typing import Any
from urllib.parse import urlsplit

import requests
import tomli_w

PASSWORD = "a long enough password"


class _FormReader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.fields: dict[str, list[str]] = {}
        self._select = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attrs}
        if tag == "select":
            self._select = given["name"]
        is_off = given.get("type") in ("checkbox", "radio") and "checked" not in given
        if (tag == "input" and "name" in given and not is_off) or "selected" in given:
            default = "on" if "checked" in given else ""
            name = given.get("name", self._select)
            self.fields.setdefault(name, []).append(given.get("value", default))


class Client:
    def __init__(self, address: str, certificate: str | bool = True) -> None:
        self.address, self._certificate = address, certificate
        self.session = requests.Session()
        self.session.trust_env, self.session.verify = False, certificate
        self.session.headers["Origin"] = address

    @classmethod
    def resuming(cls, address: str, session_key: str) -> "Client":
        """With a session that was made for it, which saves hashing a password."""
        client = cls(address)
        for name, value in {"sessionid": session_key, "csrftoken": "0" * 32}.items():
            client.session.cookies.set(name, value, domain=urlsplit(address).hostname)
        return client

    def get(self, path: str) -> Any:
        return self._send("GET", path)

    def submit(self, path: str, **fields: Any) -> Any:
        return self._send("POST", path, data=fields)

    def call(self, path: str, **body: Any) -> Any:
        return self._send("POST", path, json=body).json()

    def _send(self, method: str, path: str, **content: Any) -> Any:
        headers = {"X-CSRFToken": self.session.cookies.get("csrftoken") or ""}
        url = self.address + path.removeprefix(self.address)
        response = self.session.request(method, url, headers=headers, timeout=60, **content)
        response.raise_for_status()
        page = response.text if "html" in response.headers.get("Content-Type", "") else ""
        if problem := re.search(r'class="(?:notice error|errorlist)[^>]*>(.*)', page):
            raise RuntimeError(f"{path}: {problem[1]}")
        return response

    def set_up(self, path: str = "/setup/") -> None:
        self.get(path)
        self.submit(path, username="admin", password1=PASSWORD, password2=PASSWORD)

    def sign_in(self, username: str, password: str = PASSWORD) -> None:
        self.get("/accounts/login/")
        self.submit("/accounts/login/", login=username, password=password)

    def invite(self, study_path: str, username: str, role: str) -> "Client":
        """Invite somebody to a study, and return their signed-in session."""
        fields = {"new-username": username, "new-roles": role, "invite": ""}
        (link,) = re.findall(
            r'class="link">(.*?)<', self.submit(f"{study_path}people/", **fields).text
        )
        invited = Client(self.address, self._certificate)
        invited.submit(invited.get(link).url, new_password1=PASSWORD, new_password2=PASSWORD)
        invited.sign_in(username)
        return invited

    def create_study(self, name: str, protocol: dict[str, Any]) -> str:
        """From the tables of a protocol file. Returns the study's path."""
        file = ("protocol.toml", tomli_w.dumps(protocol))
        page = self._send("POST", "/studies/new/", data={"name": name}, files={"file": file})
        return page.url.removeprefix(self.address)

    def resubmit(self, path: str, **changes: Any) -> Any:
        """Send a page's form as it is filled in, but for these changes."""
        form = _FormReader()
        form.feed(self.get(path).text.partition("<main")[2])
        return self.submit(path, **form.fields | changes)

    def join(self, study_path: str) -> None:
        experience = {"speciality": "Other", "years": 0, "exams_per_year": 0}
        self.submit(f"{study_path}join/", consents="on", **experience)

    def launch(self, study_path: str) -> None:
        self.wait_for_job(study_path)
        self.submit(f"{study_path}actions/launch/")

    def wait_for_job(self, path: str, seconds: float = 600) -> str:
        """Return the page once it no longer shows a job in progress."""
        deadline = time.monotonic() + seconds
        while 'class="job"' in (page := self.get(path).text):
            if time.monotonic() > deadline:
                raise TimeoutError(path)
            time.sleep(0.5)
        return page
