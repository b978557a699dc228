"""Prefect's settings, as environment variables. This module does not import Prefect."""

import os
import tomllib
from pathlib import Path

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
"""By default, a full server writes each state of each task run in a transaction of its own."""


def find_named_server() -> str | None:
    """Return the API URL that the environment or Prefect's active profile names, if any.

    Prefect also reads settings from files in the current folder. We do not, because those files
    may belong to the candidate.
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


def make_server_environment(home: Path) -> dict[str, str]:
    """Return the environment of a server on the local database, free of the user's settings."""
    inherited = {name: value for name, value in os.environ.items() if "PREFECT" not in name}
    return inherited | {
        **NO_TELEMETRY,
        "PREFECT_HOME": str(home),
        # Prefect would migrate without a lock. See database.py.
        "PREFECT_SERVER_DATABASE_MIGRATE_ON_START": "false",
    }
