"""`patchgate up`: a Prefect server and its UI, for one person."""

import os
import secrets
import socket
import sys

import click

from patchgate.core.errors import UsageError


@click.command(short_help="Start a Prefect server and its UI.")
@click.option("--port", type=click.IntRange(1, 65535), default=4200, help="Default: 4200.")
def up(port: int) -> None:
    """Run a Prefect server on loopback, with no containers, until Ctrl-C.

    It shows the batches, calibrations, evals and landings that ran with no server named.
    """
    from patchgate.flows.server.database import create_server_home, migrate_database
    from patchgate.flows.server.settings import IN_BULK, make_server_environment

    _require_free_port(port)
    home = create_server_home()
    password_file = home / "password"
    if not password_file.exists():
        password_file.touch(mode=0o600)  # The user may have named a folder that others can read.
        password_file.write_text(f"patchgate:{secrets.token_hex(12)}")
    password = password_file.read_text().strip()
    url = f"http://127.0.0.1:{port}"
    click.echo(f"The UI will be at {url}. Its password is in {password_file}.")
    click.echo("To run checks and schedules on this server too, set this in your shell:\n")
    click.echo(
        f"    export PREFECT_API_URL={url}/api PREFECT_API_AUTH_STRING=$(cat '{password_file}')\n"
    )
    environment = make_server_environment(home) | {
        **IN_BULK,
        "PREFECT_API_URL": f"{url}/api",
        "PREFECT_SERVER_API_AUTH_STRING": password,
        "PREFECT_API_AUTH_STRING": password,
        "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": url,
    }
    os.environ.clear()
    os.environ.update(environment)
    # Prefect takes settings from files in the current folder, which a patch may own.
    os.chdir(home)
    migrate_database(home)
    start = ["-m", "prefect", "server", "start", "--host", "127.0.0.1", "--port", str(port)]
    os.execv(sys.executable, [sys.executable, "-P", *start])


def _require_free_port(port: int) -> None:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError as error:
        cause = f"Port {port} cannot be used ({os.strerror(error.errno or 0)})."
        raise UsageError(
            "port-in-use", cause, "Stop what uses it, or pass another --port."
        ) from None
