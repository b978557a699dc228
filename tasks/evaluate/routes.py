"""The two ways to an agent: an OpenAI-compatible endpoint, or a command of the operator's."""

import json
import os
import re
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from patchgate.containers import cleanup
from patchgate.core.digest import digest_of
from patchgate.core.models.base import Model
from patchgate.core.redaction import redact
from patchgate.core.text import clip
from patchgate.core.user_files.decoding import NotText, decode, decode_escaped
from patchgate.tasks.evaluate.harness_files import digest_files
from patchgate.tasks.evaluate.specs import Spec
from patchgate.tasks.services.chat import (
    KEY_VARIABLE,
    URL_VARIABLE,
    Reply,
    RequestFailed,
    ask,
    require_endpoint,
)
from patchgate.tasks.services.host_command import bad_command_error, split_command

PLACEHOLDER = re.compile(r"(?<!\$)\{(prompt|instructions|model|request_file)\}")
WHOLE_ARGUMENT_PLACEHOLDER = re.compile(rf"(--?[\w-]+=)?{PLACEHOLDER.pattern}")
USAGE_FILE = "PATCHGATE_USAGE_FILE"
MAX_OUTPUT_BYTES = 1 << 20
SESSION_VARIABLE = re.compile(
    r"_|SHLVL|OLDPWD|COLUMNS|LINES|WINDOWID|GPG_TTY|STY|(SSH|TMUX|I?TERM|XDG_SESSION)(_\w+)?"
)
"""These differ from one terminal to the next, and are not part of a harness's configuration."""


class Endpoint(Model):
    seconds: float

    @property
    def identity(self) -> object:
        return os.environ.get(URL_VARIABLE), self.seconds

    def digest_setup(self, own_folders: set[Path]) -> str | None:
        """Return a digest of the client's settings. A new key reaches the same model."""
        names = (name for name in os.environ if name.startswith("OPENAI_") and name != KEY_VARIABLE)
        return digest_of({name: os.environ[name] for name in names})

    def answer(self, spec: Spec, prompt: str) -> Reply:
        instructions, prompt = _place_instructions(spec, prompt)
        messages = [{"role": "system", "content": instructions}] if instructions else []
        messages.append({"role": "user", "content": prompt})
        # A caching gateway would otherwise answer every repeat with the first reply.
        fresh = {"Cache-Control": "no-cache, no-store"}
        name = spec.model.name
        return ask(name, messages, self.seconds, extra_body=spec.config, extra_headers=fresh)


class Harness(Model):
    words: list[str]
    folder: str
    seconds: float
    bytecode_folder: str | None = None
    """Where its Python is told to keep bytecode, which shows what it imports."""

    @property
    def identity(self) -> object:
        return self.words, self.folder, self.seconds

    def digest_setup(self, own_folders: set[Path]) -> str | None:
        """Return a digest of its variables and files, or None if the files are too many."""
        variables = {
            name: value
            for name, value in _select_inherited_variables().items()
            if not SESSION_VARIABLE.fullmatch(name)
        }
        files = digest_files(self.words, Path(self.folder), variables, own_folders)
        return files and digest_of(variables, files)

    def answer(self, spec: Spec, prompt: str) -> Reply:
        instructions, prompt = _place_instructions(spec, prompt)
        texts = {"instructions": instructions, "prompt": prompt}
        with tempfile.TemporaryDirectory(prefix="patchgate-harness-") as name:
            scratch = Path(name)
            request = scratch / "request.json"
            request.write_text(json.dumps(spec.model_dump(exclude={"placement"}) | texts) + "\n")
            values = texts | {"model": spec.model.name, "request_file": str(request)}
            words = [PLACEHOLDER.sub(lambda match: values[match[1]], w) for w in self.words]
            if status := self._run(words, scratch):
                said = _read_last_line(scratch / "err")
                raise _harness_error(
                    f"ended with status {status}: {clip(said, 300) or 'no output'}"
                )
            return Reply(_read_reply(scratch / "out"), "stop", *_read_usage(scratch / "usage"))

    def _run(self, words: list[str], scratch: Path) -> int:
        variables = _select_inherited_variables()
        if self.bytecode_folder:
            variables["PYTHONPYCACHEPREFIX"] = self.bytecode_folder
            variables.pop("PYTHONDONTWRITEBYTECODE", None)
        try:
            with (
                (scratch / "request.json").open("rb") as request,
                (scratch / "out").open("wb") as out,
                (scratch / "err").open("wb") as err,
                cleanup.starting(),
            ):
                process = _ProcessGroup(
                    words,
                    cwd=self.folder,
                    env=variables | {USAGE_FILE: str(scratch / "usage")},
                    stdin=request,
                    stdout=out,
                    stderr=err,
                    start_new_session=True,
                )
                cleanup.register(process)
        except (OSError, ValueError) as error:
            raise _harness_error(f"could not be started: {error}") from None
        try:
            return process.wait(self.seconds)
        except subprocess.TimeoutExpired:
            raise _harness_error(f"was still at work after {self.seconds:g} s") from None
        finally:
            process.close()


class _ProcessGroup(subprocess.Popen[bytes]):
    """A process that is killed together with all that it started."""

    def close(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGKILL)
        self.wait()
        cleanup.forget(self)


def choose_route(command: str | None, seconds: float) -> Endpoint | Harness:
    if command is None:
        require_endpoint()
        return Endpoint(seconds=seconds)
    words = split_command("--command", command)
    # Inside `sh -c '...'`, a candidate's instructions would be run as code.
    if mixed := next(
        (w for w in words if PLACEHOLDER.search(w) and not WHOLE_ARGUMENT_PLACEHOLDER.fullmatch(w)),
        None,
    ):
        remedy = "Make it an argument of its own, or read the request from standard input."
        raise bad_command_error(
            "--command", f"has a placeholder inside the argument {mixed!r}", remedy
        )
    return Harness(words=words, folder=os.getcwd(), seconds=seconds)


def _place_instructions(spec: Spec, prompt: str) -> tuple[str, str]:
    """Return the instructions and the prompt, joined if the spec's placement says so."""
    if spec.placement == "prompt" and spec.instructions:
        return "", f"{spec.instructions}\n\n{prompt}"
    return spec.instructions, prompt


def _select_inherited_variables() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")}


def _read_reply(path: Path) -> str:
    if path.stat().st_size > MAX_OUTPUT_BYTES:
        raise _harness_error(f"printed more than {MAX_OUTPUT_BYTES >> 20} MB")
    try:
        return decode(path.read_bytes())
    except NotText as error:
        raise _harness_error(f"printed a reply that cannot be read: {error}") from None


def _read_last_line(path: Path) -> str:
    with path.open("rb") as file:
        if path.stat().st_size > MAX_OUTPUT_BYTES:
            file.seek(-MAX_OUTPUT_BYTES, os.SEEK_END)
            file.readline()  # Half a line may start with half a credential.
        return redact(decode_escaped(file.read())).strip().rpartition("\n")[2]


def _read_usage(path: Path) -> tuple[int | None, int | None]:
    try:
        usage = json.loads(path.read_bytes())
        return max(int(usage["input_tokens"]), 0), max(int(usage["output_tokens"]), 0)
    except (OSError, ValueError, KeyError, TypeError):
        return None, None


def _harness_error(how: str) -> RequestFailed:
    remedy = "Try it by hand, with a request on its standard input; or raise --timeout."
    return RequestFailed("harness-failed", f"The harness {how}.", remedy)
