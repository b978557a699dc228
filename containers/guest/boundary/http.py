"""Notes the requests that pass through a WSGI or ASGI test client, with their responses.

A witness's script may carry this file.
"""

from __future__ import annotations

import contextlib
import hashlib
import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any
from urllib.parse import unquote, urlencode

from ..hooks import ImportHooks, wrap

MAX_BODY_BYTES = 200_000
MAX_REQUEST_SHOWN = 160
# These follow from the body, from the clock or from chance.
IGNORED_HEADERS = re.compile(
    r"date|age|etag|last-modified|content-length|server.*|.*(request|correlation|trace)-id|.*-time"
)
UNORDERED_HEADERS = ("allow", "vary", "access-control-allow-methods")
COOKIE_VALUE = re.compile(r"^([^=]+=)[^;]{16,}")
FORM_FIELD = re.compile(r'; name="([^"]*)"[^\r]*\r\n(?:[^\r]+\r\n)*\r\n(.*?)\r\n--', re.DOTALL)


class Request:
    """One request. Its response's body may come later, piece by piece."""

    def __init__(self, method: str, path: str, query: str, body: bytes) -> None:
        target = unquote(f"{path}?{query}" if query else path)
        self.method = method
        self.label = f"{method} {_make_printable(target)} {_show_request_body(body)}".rstrip()
        self.error: str | None = None
        self.status = 0
        self.headers: list[tuple[str, str]] = []
        self.chunks: list[bytes] = []

    def overhear(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        """A stream may be endless, so only what the test itself reads of it is noted."""
        for chunk in chunks:
            self.chunks.append(chunk)
            yield chunk

    def describe(self) -> dict[str, Any]:
        if self.error:
            return {"raises": self.error}
        headers = _describe_headers(self.headers)
        body = _describe_body(b"".join(self.chunks), headers.get("content-type", ""))
        return {"status": self.status, **body, "headers": headers}


class HttpClients:
    """`note` is given each request as it starts."""

    def __init__(self, hooks: ImportHooks, note: Callable[[Request], None]) -> None:
        self.current: Request | None = None
        """The request that is being answered."""
        self._note = note
        hooks.add("django.test.client", self._hook_django)
        hooks.add("werkzeug.test", lambda module: wrap(module, "run_wsgi_app", self._run_werkzeug))
        # Starlette's and FastAPI's test client is a client of one of these.
        for name in ("httpx", "httpx2"):
            hooks.add(name, self._hook_httpx)

    def _hook_django(self, module: Any) -> None:
        wrap(module.ClientHandler, "__call__", self._run_django)
        wrap(module.Client, "check_exception", self._check_django_error)
        wrap(getattr(module, "AsyncClientHandler", None), "__call__", self._run_django_async)

    def _hook_httpx(self, module: Any) -> None:
        wrap(module.Client, "send", self._send_httpx)
        wrap(module.AsyncClient, "send", self._send_httpx_async)

    @contextlib.contextmanager
    def _answering(self, request: Request) -> Iterator[Request]:
        self._note(request)
        self.current = self._last = request
        try:
            yield request
        except Exception as error:
            request.error = type(error).__name__
            raise
        finally:
            self.current = None

    def _run_werkzeug(self, run: Any, app: Any, environ: Any, *more: Any, **options: Any) -> Any:
        with self._answering(_read_wsgi_request(environ)) as request:
            chunks, status, headers = run(app, environ, *more, **options)
            request.status, request.headers = int(status.split()[0]), list(headers)
            body: Any = request.overhear(chunks)
            if "Content-Length" in headers:
                body = list(body)
            return _ClosingBody(body, chunks), status, headers

    def _run_django(self, run: Any, handler: Any, environ: Any) -> Any:
        with self._answering(_read_wsgi_request(environ)) as request:
            return _read_django_response(request, run(handler, environ))

    async def _run_django_async(self, run: Any, handler: Any, scope: Any) -> Any:
        query = scope.get("query_string", "")
        query = query.decode("latin-1") if isinstance(query, bytes) else query
        request = Request(scope["method"], scope["path"], query, _peek(scope.get("_body_file")))
        with self._answering(request):
            return _read_django_response(request, await run(handler, scope))

    def _check_django_error(self, check: Any, client: Any, response: Any) -> Any:
        """Django answers a crash with a page that quotes the source, which is not compared."""
        if client.exc_info:
            self._last.error = client.exc_info[0].__name__
        return check(client, response)

    def _send_httpx(self, send: Any, client: Any, sent: Any, **options: Any) -> Any:
        if not _is_test_client(client):
            return send(client, sent, **options)
        with self._answering(_read_httpx_request(sent)) as request:
            return _read_httpx_response(request, send(client, sent, **options))

    async def _send_httpx_async(self, send: Any, client: Any, sent: Any, **options: Any) -> Any:
        if not _is_test_client(client):
            return await send(client, sent, **options)
        with self._answering(_read_httpx_request(sent)) as request:
            return _read_httpx_response(request, await send(client, sent, **options))


class _ClosingBody:
    """Gives the chunks of a WSGI body, and passes on the call that closes it."""

    def __init__(self, chunks: Iterable[bytes], original: Any) -> None:
        self._chunks = iter(chunks)
        self.close = getattr(original, "close", lambda: None)

    def __iter__(self) -> Iterator[bytes]:
        return self

    def __next__(self) -> bytes:
        return next(self._chunks)


def _is_test_client(client: Any) -> bool:
    """Any other client is the application's own, with which it calls some other service."""
    transport = type(getattr(client, "_transport", None)).__name__
    return any(word in transport for word in ("ASGI", "WSGI", "TestClient"))


def _read_wsgi_request(environ: dict[str, Any]) -> Request:
    # WSGI gives the bytes of the path as if they were Latin-1.
    path = environ.get("PATH_INFO", "/").encode("latin-1", "replace").decode("utf-8", "replace")
    query, body = environ.get("QUERY_STRING", ""), _peek(environ.get("wsgi.input"))
    return Request(environ.get("REQUEST_METHOD", "GET"), path, query, body)


def _peek(stream: Any) -> bytes:
    """Read a request's body without using it up. Django wraps the buffer in a `FakePayload`."""
    buffer = getattr(stream, "_FakePayload__content", stream)
    return buffer.getvalue() if hasattr(buffer, "getvalue") else b""


def _read_django_response(request: Request, response: Any) -> Any:
    cookies = [("set-cookie", cookie.OutputString()) for cookie in response.cookies.values()]
    request.status, request.headers = response.status_code, [*response.items(), *cookies]
    if not response.streaming:
        request.chunks = [response.content]
    elif not getattr(response, "is_async", False):
        response.streaming_content = request.overhear(response.streaming_content)
    return response


def _read_httpx_request(sent: Any) -> Request:
    query = sent.url.query.decode("latin-1")
    return Request(sent.method, sent.url.path, query, getattr(sent, "_content", b""))


def _read_httpx_response(request: Request, response: Any) -> Any:
    request.status, request.headers = response.status_code, response.headers.multi_items()
    request.chunks = [getattr(response, "_content", b"")]
    return response


def _show_request_body(body: bytes) -> str:
    text = body[:MAX_BODY_BYTES].decode("utf-8", "replace")
    # The line that parts the fields of a form is random.
    if text.startswith("--"):
        text = urlencode(FORM_FIELD.findall(text))
    text = _make_printable(text)
    return text if len(text) <= MAX_REQUEST_SHOWN else f"{text[:MAX_REQUEST_SHOWN]}..."


def _make_printable(text: str) -> str:
    return text if text.isprintable() else repr(text)[1:-1]


def _describe_headers(headers: list[tuple[str, str]]) -> dict[str, str]:
    described: dict[str, str] = {}
    for name, value in sorted((name.lower(), str(value)) for name, value in headers):
        if name in UNORDERED_HEADERS:
            value = ", ".join(sorted(part.strip() for part in value.split(",")))
        elif name == "set-cookie":
            value = COOKIE_VALUE.sub(r"\1<token>", value)
            name = f"set-cookie {value.partition('=')[0]}"
        if not IGNORED_HEADERS.fullmatch(name):
            described[name] = f"{described[name]}, {value}" if name in described else value
    return described


def _describe_body(body: bytes, content_type: str) -> dict[str, Any]:
    if len(body) <= MAX_BODY_BYTES:
        # A body that is not what it claims to be, or is not text at all, gets a digest.
        with contextlib.suppress(ValueError):
            if "json" in content_type and body:
                return {"json": json.loads(body)}
            lines = body.decode("utf-8").split("\n")
            if "html" in content_type:
                lines = [line.strip() for line in lines if line.strip()]
            return {"text": lines}
    return {"text": [f"<{len(body)} bytes with SHA-256 {hashlib.sha256(body).hexdigest()[:12]}>"]}
