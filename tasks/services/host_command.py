"""A command of the operator's, which runs on the host."""

import shlex
import shutil

from patchgate.core.errors import UsageError
from patchgate.core.redaction import find_credential_in_command


def command_words(flag: str, command: str) -> list[str]:
    if credential := find_credential_in_command(command):
        cause = f"holds {credential}, and commands are stored"
        raise bad_command(flag, cause, "Put it in a variable, which the command inherits.")
    try:
        words = shlex.split(command)
    except ValueError as error:
        cause = f"is not a command: {str(error).lower()}"
        raise bad_command(flag, cause, "Quote it as a whole.") from None
    if not words or not shutil.which(words[0]):
        cause = f"starts with {''.join(words[:1])!r}, which is no program"
        raise bad_command(flag, cause, "Install it, or give its path.")
    return words


def bad_command(flag: str, cause: str, remedy: str) -> UsageError:
    return UsageError("bad-command", f"{flag} {cause}.", remedy)
