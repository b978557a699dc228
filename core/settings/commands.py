"""Settings of the command differential, for programs in any language."""

import re
import shlex
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from patchgate.core.settings.section import SettingsTable
from patchgate.core.user_files.typed_paths import require_path_in_project

DEFAULT_CORPUS = ".patchgate/corpus"
FIXTURE = "{fixture}"
SHELL_SIGNS = {"|", "||", "&&", "<", ">", ">>", "2>&1"}


def _refuse_single_string(value: object) -> object:
    if isinstance(value, str):
        listed = ", ".join(f'"{word}"' for word in value.split())
        raise ValueError(f"Write it as a list of words: [{listed}]")
    return value


def _check_runnable(words: list[str]) -> list[str]:
    if not words or not words[0].strip():
        raise ValueError('Name a program, such as ["build/app"]')
    if any("\0" in word for word in words):
        raise ValueError("A word cannot hold a NUL character")
    if SHELL_SIGNS.intersection(words):
        line = " ".join(w if w in SHELL_SIGNS else shlex.quote(w) for w in words)
        raise ValueError(f'No shell reads these words. Write ["sh", "-c", "{line}"]')
    return words


def _check_mask(pattern: str) -> str:
    try:
        compiled = re.compile(pattern, re.MULTILINE)
    except re.error as error:
        raise ValueError(f"It is not a regular expression ({error})") from None
    if "\b" in pattern:
        raise ValueError("Put it in single quotes: in double quotes, TOML reads \\b as a backspace")
    if not pattern or not any(compiled.sub("", line) for line in ("Any 1 line.", "{x}")):
        raise ValueError("It would hide every line. Match only the field that varies")
    return pattern


OneOrMore = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
Command = Annotated[
    list[str], BeforeValidator(_refuse_single_string), AfterValidator(_check_runnable)
]
ProjectPath = Annotated[str, AfterValidator(require_path_in_project)]


class CommandSettings(SettingsTable):
    run: Command | None = None
    corpus: ProjectPath = DEFAULT_CORPUS
    outputs: Annotated[list[ProjectPath], OneOrMore] = []
    masks: Annotated[list[Annotated[str, AfterValidator(_check_mask)]], OneOrMore] = []
    timeout: float = Field(default=10, gt=0, le=3600)

    @model_validator(mode="after")
    def _has_a_command(self) -> Self:
        if self.run is None and self.model_dump(exclude_defaults=True):
            raise ValueError('Add the command to run, such as run = ["build/app"]')
        return self

    def in_corpus(self, path: str) -> bool:
        return self.run is not None and path.startswith(f"{self.corpus}/")
