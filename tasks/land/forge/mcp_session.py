"""A session with an MCP server, for callers that are not async."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters, stdio_client
from mcp.client.oauth import BearerAuth
from mcp.types import CallToolResult, Tool

from patchgate.core.errors import Outage
from patchgate.core.redaction import Secrets, find_secret_variables
from patchgate.core.text import clip
from patchgate.tasks.land.forge.remote import Remote

TIMEOUT_SECONDS = 120


class McpSession:
    """Connects when first used, and again after a failure."""

    def __init__(self, server: str | list[str], folder: str, remote: Remote) -> None:
        self._server, self._folder = server, folder
        self._host, self._token = remote.server, remote.token
        self._stack = ExitStack()
        self._tools: dict[str, Tool] | None = None
        self._log: Any = None
        self.hide = Secrets(find_secret_variables()).hide

    def tools(self) -> dict[str, Tool]:
        if self._tools is None:
            with self._reporting_outages():
                self._tools = self._connect()
        return self._tools

    def call(self, tool: str, arguments: dict[str, Any]) -> CallToolResult:
        self.tools()
        with self._reporting_outages():
            return self._portal.call(self._client.call_tool, tool, arguments)

    def close(self) -> None:
        self._tools = self._log = None
        with suppress(Exception):  # A server that has gone cannot be told goodbye.
            self._stack.close()

    def _connect(self) -> dict[str, Tool]:
        self._portal = self._stack.enter_context(start_blocking_portal())
        client = self._portal.wrap_async_context_manager(self._new_client())
        self._client = self._stack.enter_context(client)
        pages = [self._portal.call(self._client.list_tools)]
        while cursor := pages[-1].next_cursor:
            pages.append(self._portal.call(partial(self._client.list_tools, cursor=cursor)))
        return {tool.name: tool for page in pages for tool in page.tools}

    def _new_client(self) -> Client:
        if isinstance(self._server, str):
            auth = BearerAuth(self._token) if self._token else None
            return Client(self._server, auth=auth, read_timeout_seconds=TIMEOUT_SECONDS)
        token = {"GITHUB_PERSONAL_ACCESS_TOKEN": self._token} if self._token else {}
        # With Prefect's settings, a server could approve its own writes.
        variables = {k: v for k, v in os.environ.items() if not k.startswith("PREFECT_")}
        # Tools name no host, and the server's default is github.com.
        variables["GITHUB_HOST"] = self._host
        program, *arguments = self._server
        started = StdioServerParameters(
            command=program, args=arguments, env=token | variables, cwd=self._folder
        )
        self._log = self._stack.enter_context(tempfile.TemporaryFile("w+", errors="replace"))  # noqa: SIM115
        return Client(stdio_client(started, errlog=self._log), read_timeout_seconds=TIMEOUT_SECONDS)

    @contextmanager
    def _reporting_outages(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            while isinstance(error, ExceptionGroup):
                error = error.exceptions[0]
            said = f"{error or type(error).__name__}. {self._read_last_log_line()}".strip()
            self.close()
            raise Outage(
                "forge-unreachable",
                f"The MCP server does not answer as it should: {clip(self.hide(said), 400)}",
                "Check --mcp and the token, and run the same command again; it repeats nothing.",
            ) from None

    def _read_last_log_line(self) -> str:
        if not self._log:
            return ""
        self._log.seek(0)
        return self._log.read().strip().rpartition("\n")[2]
