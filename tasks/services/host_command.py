"""A command of the operator's, which runs on the host."""

import shlex
import shutil

from patchgate.core.errors import UsageError
from patchgate.core.redaction import find_credential_in_command


def split_command(flag: str, command: str) -> list[str]:
    """Split the command that `flag` gave, and check that it can be run and safely stored."""
    if credential := find_credential_in_command(command):
        cause = f"holds {credential}, and commands are stored"
        raise bad_command_error(flag, cause, "Put it in a variable, which the command inherits.")
    try:
        words = shlex.split(command)
    except ValueError as error:
        cause = f"is not a command: {str(error).lower()}"
        raise bad_command_error(flag, cause, "Quote it as a whole.") from None
    if not words or not shutil.which(words[0]):
        cause = f"starts with {''.join(words[:1])!r}, which is not a program"
        raise bad_command_error(flag, cause, "Install it, or give its path.")
    return words


def bad_command_error(flag: str, cause: str, remedy: str) -> UsageError:
    return UsageError("bad-command", f"{flag} {cause}.", remedy)
