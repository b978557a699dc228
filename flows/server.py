"""The Prefect server that a flow runs on. Nothing here imports Prefect, which is slow to load."""

import http.client
import os
import secrets
import socket
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from patchgate.core.errors import Outage

START_SECONDS = 300
NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
    "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
}
QUIET = {
    **NO_TELEMETRY,
    # The terminal is for verdicts. Prefect's logs still reach its server.
    "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",
    "PREFECT_LOGGING_INTERNAL_LEVEL": "CRITICAL",
}
IN_BULK = {
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "200",
    "PREFECT_SERVER_SERVICES_EVENT_PERSISTER_BATCH_SIZE": "200",
}
"""For a server that stays. By default it writes each task's states one by one."""


def named_server() -> str | None:
    """The URL in the environment or the active profile.

    Prefect also reads files in the current folder. Those may be the candidate's, so we do not.
    """
    if "PREFECT_API_URL" in os.environ:
        return os.environ["PREFECT_API_URL"] or None
    home = Path(os.environ.get("PREFECT_HOME") or "~/.prefect").expanduser()
    try:
        path = Path(os.environ.get("PREFECT_PROFILES_PATH") or home / "profiles.toml")
        profiles = tomllib.loads(path.read_text("utf-8-sig"))
        active = os.environ.get("PREFECT_PROFILE") or profiles["active"]
        return profiles["profiles"][active]["PREFECT_API_URL"] or None
    except (OSError, ValueError, KeyError, TypeError):
        return None


class PrivateServer:
    """A server for one run, with a port, password and database that it shares with no other."""

    def __init__(self) -> None:
        self._home = tempfile.TemporaryDirectory(prefix="patchgate-prefect-")
        self._log = Path(self._home.name, "server.log")
        password = f"patchgate:{secrets.token_hex(16)}"
        with socket.create_server(("127.0.0.1", 0)) as listener, self._log.open("wb") as log:
            self._port = listener.getsockname()[1]
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", f"{__package__}.serve", str(listener.fileno())],
                cwd=self._home.name,
                env=_server_environment(self._home.name, password),
                pass_fds=[listener.fileno()],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        unproxied = f"127.0.0.1,{os.environ.get('no_proxy') or os.environ.get('NO_PROXY', '')}"
        self.client_environment = {
            "PREFECT_API_URL": f"http://127.0.0.1:{self._port}/api",
            "PREFECT_API_AUTH_STRING": password,
            "PREFECT_HOME": self._home.name,
            "PREFECT_LOGGING_TO_API_ENABLED": "false",
            "no_proxy": unproxied.rstrip(","),
        }

    def wait(self) -> None:
        """The port already listens, so one request waits until the server answers or dies."""
        connection = http.client.HTTPConnection("127.0.0.1", self._port, timeout=START_SECONDS)
        try:
            connection.request("GET", "/api/health")
            connection.getresponse()
        except (OSError, http.client.HTTPException) as error:
            said = self._log.read_text(errors="replace").strip().rpartition("\n")[2]
            raise Outage(
                "prefect-unreachable",
                f"The private Prefect server did not start: {said or error}",
                "Try again, or set PREFECT_API_URL to a server that is running.",
            ) from error
        finally:
            connection.close()

    def close(self) -> None:
        self._process.kill()
        self._process.communicate()
        self._home.cleanup()


def without_prefect() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if "PREFECT" not in name}


def _server_environment(home: str, password: str) -> dict[str, str]:
    return without_prefect() | {
        **QUIET,
        "PREFECT_HOME": home,
        "PREFECT_SERVER_API_AUTH_STRING": password,
        "PREFECT_SERVER_DATABASE_MIGRATE_ON_START": "false",
        "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
        "PREFECT_SERVER_UI_ENABLED": "false",
    }
