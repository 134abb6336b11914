"""Reads a project's spans from Braintrust, patiently: it allows few queries a minute and times out on large ones."""

import time
from collections.abc import Callable, Iterator
from email.utils import parsedate_to_datetime
from typing import Any

import httpx2

from ...analysis.text.redaction import presentable
from ...analysis.text.sanitise import one_line
from ...parsers.core.json_values import Record, as_record, as_records, as_text, embedded_json
from ..base.errors import BadInput, SondageError

DEFAULT_URL = "https://api.braintrust.dev"
LARGEST_PAGE, SMALLEST_PAGE = 1000, 25
ATTEMPTS = 9  # with no Retry-After the waits double, and so outlast a limit by the minute
LONGEST_WAIT = 300.0


class BraintrustApi:
    def __init__(self, api_key: str, api_url: str | None, tell: Callable[[str], None]) -> None:
        self._key, self._url, self._tell = api_key.strip(), (api_url or DEFAULT_URL).strip(), tell
        self._page_size = LARGEST_PAGE
        if not self._key:
            raise BadInput("Set BRAINTRUST_API_KEY to an API key from Braintrust's settings.")
        if not (self._key.isascii() and self._key.isprintable()):
            raise BadInput("BRAINTRUST_API_KEY holds characters that no API key has.")
        if not self._url.startswith(("https://", "http://")):
            raise BadInput(f"BRAINTRUST_API_URL must begin with https://, not be {self._url!r}.")
        headers = {"Authorization": f"Bearer {self._key}"}
        try:
            url = httpx2.URL(self._url)
        except httpx2.InvalidURL as error:
            raise BadInput(f"BRAINTRUST_API_URL is not an address: {error}") from error
        try:
            # httpx2 does not pass the key on when a redirect leads to another host.
            self._client = httpx2.Client(base_url=url, headers=headers, timeout=60, follow_redirects=True)
        except (ValueError, ImportError, OSError, httpx2.InvalidURL) as error:
            raise SondageError(f"The proxy or certificate settings cannot be used: {presentable(str(error))}") from None

    def close(self) -> None:
        self._client.close()

    def project_ids(self, name: str) -> list[str]:
        """More than one only if the key reaches several organisations that each have such a project."""
        response = self._send(lambda: self._client.get("/v1/project", params={"project_name": name}))
        projects = as_records(self._body(response, "objects")["objects"])
        if ids := [as_text(each.get("id")) for each in projects if as_text(each.get("id"))]:
            return ids
        raise SondageError(f"Braintrust has no project named {name!r} that this key can read.")

    def pages(self, project_id: str) -> Iterator[list[Record]]:
        """Every span of a project, newest first. A span may come more than once."""
        cursors: list[str | None] = [None]
        while True:
            response = self._send(lambda: self._client.post("/btql", json=self._query(project_id, cursors[-1])))
            body, headers = self._body(response, "data"), response.headers
            if not body["data"]:
                return
            yield as_records(body["data"])
            cursor = as_text(body.get("cursor")) or headers.get("x-bt-cursor") or headers.get("x-amz-meta-bt_cursor")
            if not cursor or cursor in cursors:
                return
            cursors.append(cursor)

    def _query(self, project_id: str, cursor: str | None) -> Record:
        source = {
            "op": "function",
            "name": {"op": "ident", "name": ["project_logs"]},
            "args": [{"op": "literal", "value": project_id}],
        }
        query = {"select": [{"op": "star"}], "from": source, "limit": self._page_size, "cursor": cursor}
        return {"query": query, "fmt": "json"}

    def _send(self, request: Callable[[], httpx2.Response]) -> httpx2.Response:
        for attempt in range(1, ATTEMPTS + 1):
            wait, too_large = min(2.0 ** (attempt - 1), 60), True
            try:
                response = request()
            except (httpx2.ReadTimeout, httpx2.ReadError, httpx2.RemoteProtocolError) as error:
                trouble = f"The answer from {self._url} broke off ({error})"
            except httpx2.HTTPError as error:
                raise SondageError(f"Cannot reach {self._url}: {error}") from error
            else:
                if response.is_success:
                    return response
                trouble, too_large = self._complaint(response), response.status_code in (500, 504)
                if response.status_code != 429 and not response.is_server_error:
                    raise SondageError(f"{trouble}.")
                wait = retry_after(response.headers.get("Retry-After", ""), wait)
            if wait > LONGEST_WAIT:
                raise SondageError(f"{trouble}. It asks for a wait of {wait:.0f} s: try again later.")
            if too_large and self._page_size > SMALLEST_PAGE:
                self._page_size = max(SMALLEST_PAGE, self._page_size // 2)
                wait = min(wait, 1)
            if attempt < ATTEMPTS:
                self._tell(f"{trouble}. Trying again in {wait:.0f} s.")
                time.sleep(wait)
        raise SondageError(f"{trouble}. Gave up after {ATTEMPTS} tries.")

    def _complaint(self, response: httpx2.Response) -> str:
        meaning = {401: "BRAINTRUST_API_KEY is not a valid key", 403: "the key may not read this"}
        said = one_line(presentable(response.text.replace(self._key, "[the key]")))
        reason = meaning.get(response.status_code, response.reason_phrase)
        return f"Braintrust answered {response.status_code} ({reason})" + (f": {said.rstrip('.')}" if said else "")

    def _body(self, response: httpx2.Response, rows: str) -> dict[str, Any]:
        body = as_record(embedded_json(response.content))
        if not isinstance(body.get(rows), list):
            raise SondageError(f"{self._url} does not answer as Braintrust's API does: check BRAINTRUST_API_URL.")
        return body


def retry_after(value: str, otherwise: float) -> float:
    """The header holds either seconds or a date."""
    try:
        return max(0.0, float(value))
    except ValueError:
        try:
            return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
        except (ValueError, OverflowError):
            return otherwise
