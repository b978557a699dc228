"""`patchgate up`: a Prefect server and its UI, for one person."""

import os
import secrets
import socket
import sys

import click

from patchgate.core.errors import UsageError
from patchgate.core.folders import cache_folder
from patchgate.flows.server import IN_BULK, NO_TELEMETRY, without_prefect


@click.command(short_help="Start a Prefect server and its UI.")
@click.option("--port", type=click.IntRange(1, 65535), default=4200, help="Default: 4200.")
def up(port: int) -> None:
    """Run a Prefect server on loopback, with no containers, until Ctrl-C. It keeps its runs."""
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError as error:
        cause = f"Port {port} cannot be used ({os.strerror(error.errno or 0)})."
        raise UsageError(
            "port-in-use", cause, "Stop what uses it, or pass another --port."
        ) from None
    home = cache_folder() / "server"
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not (password := home / "password").exists():
        password.write_text(f"patchgate:{secrets.token_hex(12)}")
    url = f"http://127.0.0.1:{port}"
    click.echo(f"The UI will be at {url}. Its password is in {password}. In your shell:\n")
    click.echo(
        f"    export PREFECT_API_URL={url}/api PREFECT_API_AUTH_STRING=$(cat '{password}')\n"
    )
    own = {
        "PREFECT_HOME": str(home),
        "PREFECT_API_URL": f"{url}/api",
        "PREFECT_SERVER_API_AUTH_STRING": password.read_text().strip(),
        "PREFECT_API_AUTH_STRING": password.read_text().strip(),
        "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": url,
    }
    # Prefect takes settings from files in the current folder, which a patch may own.
    os.chdir(home)
    words = ["-P", "-m", "prefect", "server", "start", "--host", "127.0.0.1", "--port", str(port)]
    os.execve(
        sys.executable, [sys.executable, *words], without_prefect() | NO_TELEMETRY | IN_BULK | own
    )
