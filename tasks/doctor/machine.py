"""Whether the sandbox and the store can be reached. Nothing is pulled or built."""

import os
from pathlib import Path

from patchgate.containers.choose import BARE_ON_REQUEST
from patchgate.containers.docker import DockerSandbox
from patchgate.containers.local import LocalSandbox
from patchgate.containers.local.bubblewrap import Unusable, try_bubblewrap
from patchgate.core.errors import Outage, PatchgateError
from patchgate.core.store import StoreNotFound, absolute_url, open_store, store_at
from patchgate.tasks.doctor.lines import Diagnosis, describe_gap, diagnose
from patchgate.tasks.doctor.project import ProjectDiagnosis
from patchgate.tasks.submit.job import Options

FALLS_BACK = "A check will use the local sandbox, and agents' patches will not be judged."


def diagnose_sandbox(project: ProjectDiagnosis, options: Options) -> list[Diagnosis]:
    if options.sandbox == "local":
        return [_diagnose_local_sandbox(project)]
    docker = DockerSandbox(project.settings.environment, image=options.image)
    lines = [_diagnose_engine(docker)]
    has_engine = lines[0].status != "gap"
    if has_engine:
        lines.append(diagnose("image", lambda: docker.describe_image(project.tree)))
    needs_own_image = has_engine and project.settings.environment.dockerfile and not options.image
    if lines[-1].status == "ok" or options.sandbox == "docker" or needs_own_image:
        return lines
    if isinstance(bubblewrap := try_bubblewrap(), Unusable):
        said = f"{bubblewrap.cause} Without it or Docker, a check will run no project code."
        return [*lines, Diagnosis("sandbox", said, "gap", f"{bubblewrap.remedy} {BARE_ON_REQUEST}")]
    return [*(line.soften(FALLS_BACK) for line in lines), _diagnose_local_sandbox(project)]


def diagnose_store(url: str | None) -> Diagnosis:
    return diagnose("store", lambda: _describe_store(url))


def _diagnose_engine(docker: DockerSandbox) -> Diagnosis:
    try:
        version, missing = docker.describe_engine(), docker.isolation_missing
    except PatchgateError as error:
        return describe_gap("engine", error)
    if not missing:
        return Diagnosis("engine", version)
    remedy = "An engine needs cgroup v2 for these when it is rootless. See `docker info`."
    return Diagnosis("engine", f"{version}. It lacks {'; '.join(missing)}.", "note", remedy)


def _diagnose_local_sandbox(project: ProjectDiagnosis) -> Diagnosis:
    try:
        python, missing = LocalSandbox(project.settings.environment).describe(project.tree)
    except PatchgateError as error:
        return Diagnosis("sandbox", error.cause, "gap", error.remedy)
    said = f"local, with Python {python}. It lacks {'; '.join(missing)}."
    if isinstance(bubblewrap := try_bubblewrap(), Unusable):
        remedy = f"{bubblewrap.remedy} Docker has all of these."
        return Diagnosis("sandbox", f"{said} {bubblewrap.cause}", "note", remedy)
    return Diagnosis("sandbox", said, "note", "Docker has these.")


def _describe_store(url: str | None) -> str:
    try:
        store, state = open_store(url, create=False), "in use"
    except StoreNotFound:
        store, state = store_at(absolute_url(url)), "new"
    if state == "in use" or store.url.startswith("s3://"):
        with store.lock("doctor"):  # Proves the right to write, and leaves no record.
            return f"{store.url} ({state})"
    folder = next(path for path in (Path(store.url), *Path(store.url).parents) if path.exists())
    if not os.access(folder, os.W_OK | os.X_OK):
        cause = f"{store.url} cannot be made, as {folder} is not writable."
        raise Outage("store-unreachable", cause, "Pass a writable folder as --store.")
    return f"{store.url} ({state})"
