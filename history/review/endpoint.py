"""Any server that speaks OpenAI's chat completions, so that a local model can review."""

import asyncio
import ipaddress
import os
import time
from typing import Any, NamedTuple

import httpx2
import msgspec
from msgspec import Struct

from ...analysis.text.redaction import MASK
from ..base.errors import BadInput
from ..sources.braintrust_api import retry_after
from .prompts import Prompt
from .validate import LONGEST_REPLY, ReviewFailure, excerpt, timed_out, too_long

KEY_VARIABLE = "SONDAGE_API_KEY"
_ROUTE = "/chat/completions"
_SHORTEST_KEY = 6  # local servers take any word as a key, and masking "x" would wreck the reply
_BUSY = (429, 502, 503, 504, 529)
_TRIES = 5
_LEAST_READ = 0.4  # of the estimated tokens; no tokeniser needs so few
_SMALLEST_CONTEXT = 1000  # tokens; a count below this is no sign of a cut


class _Reply(NamedTuple):
    status: int
    body: str
    retry_after: str


class _Message(Struct):
    content: str | None = None


class _Choice(Struct):
    message: _Message
    finish_reason: str | None = None


class _Usage(Struct):
    prompt_tokens: int | None = None


class _Completion(Struct):
    choices: list[_Choice]
    usage: _Usage | None = None


class EndpointBackend:
    def __init__(self, url: str, model: str | None) -> None:
        self._url, self.model = _completions_url(url), model
        self.is_local = _is_loopback(self._url.host)
        # OpenAI's key is for OpenAI alone, not for whichever server is named.
        is_openai = (self._url.scheme, self._url.host) == ("https", "api.openai.com")
        self._variable = "OPENAI_API_KEY" if is_openai and not os.environ.get(KEY_VARIABLE) else KEY_VARIABLE
        self._key = os.environ.get(self._variable, "").strip()
        self._sends_schema = True
        self.name = str(self._url.copy_with(query=None, fragment=None)) + (f", model {model}" if model else "")
        route = "on this machine" if self.is_local else "unencrypted" if self._url.scheme == "http" else ""
        key = f"with the key in {self._variable}" if self._key else ""
        self.destination = ", ".join(filter(None, (self.name, route, key)))

    def check(self) -> None:
        if not (self._key.isascii() and self._key.isprintable()):
            raise BadInput(f"{self._variable} holds a line break or another character that no key has.")

    def ask(self, prompt: Prompt, timeout: float) -> str:
        status, body, _ = self._answer(prompt, timeout)
        if status != 200:
            advice = {401: f" Set {self._variable}.", 404: " Check --url (most end in /v1) and --model."}
            raise ReviewFailure(f"The endpoint answered {status}: {excerpt(body)}{advice.get(status, '')}")
        try:
            completion = msgspec.json.decode(body, type=_Completion)
            choice = completion.choices[0]
        except (msgspec.DecodeError, IndexError, RecursionError):
            raise ReviewFailure(f"The endpoint's answer is not a chat completion: {excerpt(body)}") from None
        read = (completion.usage and completion.usage.prompt_tokens) or 0
        if choice.finish_reason == "length" or _SMALLEST_CONTEXT <= read < _LEAST_READ * prompt.tokens:
            raise ReviewFailure("The model ran out of room. Give it a larger context, or lower --max-transcript.")
        return self._keyless(choice.message.content or "")

    def _answer(self, prompt: Prompt, timeout: float) -> _Reply:
        """Waits for a busy server as long as it asks, if the timeout leaves room for that."""
        deadline = time.monotonic() + timeout
        for attempt in range(1, _TRIES + 1):
            try:
                # The client's own timeouts restart with every byte that arrives.
                reply = asyncio.run(asyncio.wait_for(self._exchange(prompt), deadline - time.monotonic()))
            except TimeoutError:
                raise timed_out(timeout) from None
            except httpx2.HTTPError as error:
                reason = excerpt(self._keyless(str(error) or type(error).__name__))
                raise ReviewFailure(f"Cannot reach {self.name}: {reason}") from None
            if reply.status not in _BUSY or "insufficient_quota" in reply.body or attempt == _TRIES:
                break
            wait = retry_after(reply.retry_after, 2.0 ** (attempt - 1))
            if time.monotonic() + wait >= deadline:
                raise ReviewFailure(
                    f"The endpoint answered {reply.status}, and a wait of {wait:.0f} s is past --timeout."
                )
            time.sleep(wait)
        return reply

    async def _exchange(self, prompt: Prompt) -> _Reply:
        request: dict[str, Any] = {"messages": [{"role": "user", "content": prompt.text}]}
        request |= {"model": self.model} if self.model else {}
        if not self._sends_schema:
            return await self._post(request)
        shape = {"type": "json_schema", "json_schema": {"name": "review", "schema": prompt.schema}}
        reply = await self._post(request | {"response_format": shape})
        if reply.status in (400, 422):  # not every server takes a schema, and the prompt describes the shape too
            reply = await self._post(request)
            self._sends_schema = reply.status != 200
        return reply

    async def _post(self, request: dict[str, Any]) -> _Reply:
        """Redirects are not followed: the text goes where the user agreed, or nowhere."""
        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        # Given a transport, httpx2 ignores the proxy variables.
        direct = httpx2.AsyncHTTPTransport() if self.is_local else None
        try:
            client = httpx2.AsyncClient(transport=direct, timeout=None)
        except (ValueError, ImportError, OSError, httpx2.InvalidURL) as error:
            raise ReviewFailure(f"The proxy or certificate settings cannot be used: {excerpt(str(error))}") from None
        async with client, client.stream("POST", self._url, json=request, headers=headers) as response:
            body = bytearray()
            async for chunk in response.aiter_bytes():
                body += chunk
                if len(body) > LONGEST_REPLY:
                    raise too_long()
            text = self._keyless(body.decode(errors="replace"))
            return _Reply(response.status_code, text, response.headers.get("Retry-After", ""))

    def _keyless(self, text: str) -> str:
        """Servers echo a key that they turn down."""
        if len(self._key) < _SHORTEST_KEY:
            return text
        return text.replace(self._key, MASK).replace(self._key.replace("/", "\\/"), MASK)


def _completions_url(text: str) -> httpx2.URL:
    """A bare host means its /v1."""
    try:
        url = httpx2.URL(text.strip())
    except (httpx2.InvalidURL, UnicodeError):
        url = httpx2.URL()
    if url.scheme not in ("http", "https") or not url.host or not 0 <= (url.port or 0) <= 65535:
        raise BadInput("The endpoint's URL should look like http://localhost:8080/v1 or https://host/v1.")
    if url.userinfo:
        raise BadInput(f"Leave the credentials out of the URL, and put the key in {KEY_VARIABLE}.")
    return url.copy_with(path=(url.path.rstrip("/") or "/v1").removesuffix(_ROUTE) + _ROUTE)


def _is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return f".{host}".rstrip(".").endswith(".localhost")
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified  # servers print 0.0.0.0 as their address
