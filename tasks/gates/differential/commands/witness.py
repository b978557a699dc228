"""A changed fixture, as a call to read and a script to run."""

import base64
import zlib
from collections.abc import Mapping

from patchgate.core.models.evidence import Witness
from patchgate.core.project.corpus import GENERATED, Fixture
from patchgate.core.settings.commands import FIXTURE, CommandSettings
from patchgate.core.text import clip, format_command
from patchgate.tasks.gates.differential.commands.outputs import OutputDifference
from patchgate.tasks.gates.differential.commands.program import on_stdin

MAX_UNCOMPRESSED_BYTES = 20_000
SCRIPT = """\
# Run it from the project's root, once the project is built.
import base64, pathlib, subprocess, tempfile, zlib

folder = pathlib.Path(tempfile.mkdtemp())
paths = []
for name, data in [{parts}]:
    paths.append(str(folder / name))
    (folder / name).write_bytes(data)
run, place = {run!r}, "{{fixture}}"
words = [word.replace(place, path) for word in run for path in (paths if place in word else [""])]
with open({stdin}, "rb") as stdin:
    done = subprocess.run(words, stdin=stdin, stdout=subprocess.PIPE, timeout={timeout})
print(done.stdout.decode(errors="backslashreplace"), "exit status", done.returncode)
for path in map(pathlib.Path, {outputs!r}):
    print(path, path.read_bytes() if path.is_file() else "not written")
"""


def make_witness(
    settings: CommandSettings,
    name: str,
    corpus: Mapping[str, Fixture],
    difference: OutputDifference,
) -> Witness:
    run, fixture = settings.run or [], corpus[name]
    by_path = any(FIXTURE in word for word in run)
    words = format_command(*(word.replace(FIXTURE, name) for word in run))
    call = words if by_path else f"{words} < {format_command(name)}"
    parts = fixture if by_path else [("input", on_stdin(fixture))]
    text = on_stdin(fixture).decode(errors="backslashreplace")
    source = "a generated input" if name.startswith(GENERATED) else "the input"
    return Witness(
        call=f"{call}, {difference.place}" if difference.place else call,
        was=difference.was,
        now=difference.now,
        script=SCRIPT.format(
            parts=", ".join(f"({file!r}, {_write_bytes(data)})" for file, data in parts),
            run=run,
            stdin="'/dev/null'" if by_path else "paths[0]",
            timeout=settings.timeout,
            outputs=settings.outputs,
        ),
        origin=f"{source}: {clip(text, 200) or 'empty'}",
        in_project=True,
    )


def _write_bytes(data: bytes) -> str:
    if len(data) <= MAX_UNCOMPRESSED_BYTES:
        return repr(data)
    return f"zlib.decompress(base64.b64decode({base64.b64encode(zlib.compress(data))!r}))"
