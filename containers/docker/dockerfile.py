"""A team's own Dockerfile: the files that it needs, and the image that they make."""

import io
import json
import posixpath
import re
import tarfile
from collections import deque
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any

from docker.errors import DockerException
from docker.utils.build import PatternMatcher

from patchgate.containers.docker.engine import (
    LABEL,
    Engine,
    as_outage,
    describe_error,
    describe_helper_failures,
)
from patchgate.containers.docker.images import find_reference
from patchgate.containers.environment.cache import cache_path, lock_path
from patchgate.core.digest import digest_of
from patchgate.core.errors import CannotJudge, UsageError
from patchgate.core.patch.tree import Tree
from patchgate.core.redaction import redact
from patchgate.core.user_files.mistakes import find_nearest

SILENT_SECONDS = 1800
COPY = re.compile(r"^[ \t]*(?:COPY|ADD)[ \t]+((?:--\S+[ \t]+)*)(.*)", re.I | re.M)


def context_of(tree: Tree, dockerfile: str) -> Tree:
    """Return the Dockerfile and the files that it copies, so no other change makes a new image."""
    if dockerfile not in tree:
        match = find_nearest(dockerfile, (path for path in tree if "dockerfile" in path.lower()))
        raise UsageError(
            "bad-settings",
            f"`environment.dockerfile` names {dockerfile}, but the base has no such file.",
            f"Did you mean {match}?" if match else "Commit it, or remove the setting.",
        )
    sources = list(_list_copied_paths(tree.text(dockerfile)))
    rules = (line.strip() for line in tree.text(".dockerignore").splitlines())
    ignored: Any = PatternMatcher([rule for rule in rules if rule and not rule.startswith("#")])
    copied = (p for p in tree if any(_covers(s, p) for s in sources) and not ignored.matches(p))
    return Tree({path: tree[path] for path in (dockerfile, *copied)})


def image_name(context: Tree, dockerfile: str) -> str:
    return f"patchgate-image:{digest_of(context.digest, dockerfile)[:24]}"


def build_image(engine: Engine, context: Tree, dockerfile: str) -> str:
    """Return the image's id. An image of the same content is not built again."""
    name = image_name(context, dockerfile)
    with lock_path(cache_path("images", name.replace(":", "-"))):
        if not find_reference(engine, name):
            _build(engine, context, dockerfile, name)
    return str(find_reference(engine, name))


def _build(engine: Engine, context: Tree, dockerfile: str, name: str) -> None:
    log: deque[str] = deque(maxlen=4)
    with as_outage(f"Docker could not build {dockerfile}"):
        try:
            for event in engine.build(
                fileobj=_pack_context(context),
                custom_context=True,
                dockerfile=dockerfile,
                tag=name,
                labels={LABEL: "image"},
                # The index, or the proxy before it, may be on the host's loopback.
                network_mode="host",
                timeout=SILENT_SECONDS,
                rm=True,
                forcerm=True,
                decode=True,
            ):
                if "error" in event:
                    output = " ".join([*log, event["error"]])
                    raise _explain_failure(dockerfile, output + describe_helper_failures(engine))
                lines = re.sub(r"\x1b\[\d*m", "", event.get("stream", "")).splitlines()
                log.extend(s for s in lines if s.strip() and not s.startswith((" --->", "Remov")))
        except DockerException as error:
            # The engine refuses a file that it cannot parse before it starts to build.
            if getattr(error, "status_code", None) != 400:
                raise
            raise _explain_failure(dockerfile, describe_error(error)) from error


def _explain_failure(dockerfile: str, output: str) -> CannotJudge:
    return CannotJudge(
        "image-unavailable",
        f"{dockerfile} does not build: {redact(output)[-600:]}",
        "Correct it on the base, or change environment.dockerfile. "
        "BuildKit's own syntax needs an image built beforehand, named as environment.image.",
    )


def _list_copied_paths(text: str) -> Iterator[str]:
    uncommented = re.sub(r"(?m)^[ \t]*#.*\n", "", text.replace("\r\n", "\n"))
    for flags, rest in COPY.findall(re.sub(r"\\[ \t]*\n", " ", uncommented)):
        try:
            words = [str(word) for word in json.loads(rest)] if rest[:1] == "[" else rest.split()
        except ValueError:
            words = rest.split()
        if "--from" in flags:
            continue  # It copies from another stage or image.
        for word in words[:-1]:
            # Only the engine knows what a variable holds, so it may stand for any file.
            yield "." if "$" in word else posixpath.normpath(word.strip("\"'").lstrip("/"))


def _covers(source: str, path: str) -> bool:
    return source == "." or fnmatchcase(path, source) or fnmatchcase(path, f"{source}/*")


def _pack_context(context: Tree) -> io.BytesIO:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for path, file in context.items():
            member = tarfile.TarInfo(path)
            member.mode = 0o755 if file.mode == "executable" else 0o644
            if file.mode == "link":
                member.type, member.linkname = tarfile.SYMTYPE, file.data.decode(errors="replace")
            else:
                member.size = len(file.data)
            archive.addfile(member, io.BytesIO(file.data))
    packed.seek(0)
    return packed
