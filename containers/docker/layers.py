"""The dependency layer: installed in a container with a network, then copied out of it."""

import io
import platform
import shutil
import sys
import tarfile
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import IO

from docker.errors import DockerException, ImageNotFound

from patchgate.containers.docker.credentials import NoCredentials
from patchgate.containers.docker.engine import LABEL, Engine, as_outage, connect
from patchgate.containers.docker.wire import DEPENDENCIES, NOBODY, ROOT, start_guest
from patchgate.containers.environment.cache import cache_path, load_or_compute, lock_path
from patchgate.containers.environment.index import index_access
from patchgate.containers.environment.uv import UV_SECONDS, Uv, UvResult, explain
from patchgate.containers.local.uv_process import run_uv, uv_program
from patchgate.containers.protocol.installer import DescribePlatform, Platform, RunInstaller
from patchgate.containers.sandbox import Environment
from patchgate.core.digest import digest_of
from patchgate.core.settings.schema import LimitSettings

INSTALLER_LIMITS = LimitSettings.model_validate({"memory-mb": 8192, "processes": 2048})
# This compiles the standard library. Official images ship without bytecode, and a container with a
# read-only root could never keep any.
DOCKERFILE = """\
FROM {image}
USER 0
RUN ["python3", "-c", "import compileall, os, re; compileall.compile_dir(\
os.path.dirname(os.__file__), quiet=2, rx=re.compile('/(tests?|site-packages|idlelib)/'))"]
ADD env.tar /patchgate/
"""


def layer_name(environment: Environment) -> str:
    return f"patchgate-env:{environment.key[:24]}"


def has_layer(engine: Engine, environment: Environment) -> bool:
    with as_outage("Docker could not look up an image"):
        try:
            return bool(engine.inspect_image(layer_name(environment)))
        except ImageNotFound:
            return False


def describe_platform(engine: Engine, image: str) -> Platform:
    """Return the image's Python version, processor and C library."""

    def ask() -> Platform:
        with closing(start_guest(engine, image, LimitSettings())[0]) as guest:
            return guest.call(DescribePlatform())

    return load_or_compute(cache_path("images", f"about-{digest_of(image)[:24]}.json"), ask)


class InstallerContainer:
    """A container with a network, in which uv runs.

    The index settings reach it over stdin, so that they are in no container's or image's record.
    """

    def __init__(self, engine: Engine, environment: Environment) -> None:
        self.uv = Uv(self._run, "python3", environment.wheels_only)
        self._engine = engine
        self._access = index_access()
        image = str(environment.image)
        program = _obtain_uv(describe_platform(engine, image))
        folders = self._access.wheel_folders
        self._guest, self._container = start_guest(
            engine,
            image,
            INSTALLER_LIMITS,
            lambda created: engine.put_archive(created.id, "/", _pack_uv(program)),
            # The index, or the proxy before it, may be on the host's loopback.
            network_mode="host",
            read_only=False,
            binds={folder: {"bind": folder, "mode": "ro"} for folder in folders},
        )

    def close(self) -> None:
        self._guest.close()

    def build_layer(self, environment: Environment) -> None:
        with lock_path(cache_path("layers", environment.key[:24])):
            if not has_layer(self._engine, environment):
                self.uv.install(environment, DEPENDENCIES)
                with as_outage("Docker could not build the dependency layer"):
                    self._build(environment)

    def _run(self, arguments: Sequence[str], files: Mapping[str, str]) -> UvResult:
        variables = self._access.variables_in(f"{ROOT}/tmp")
        request = RunInstaller(
            argv=["/patchgate/uv", *arguments],
            files={**self._access.files, **files},
            variables={**variables, "UV_CACHE_DIR": "/patchgate/cache"},
            seconds=UV_SECONDS,
        )
        result = self._guest.call(request, timeout=UV_SECONDS + 60)
        return UvResult(
            result["exit"] == 0, "uv timed out." if result["timed_out"] else result["output"]
        )

    def _build(self, environment: Environment) -> None:
        with (
            closing(connect(NoCredentials)) as anonymous,
            self._pack_context(DOCKERFILE.format(image=environment.image)) as context,
        ):
            events = anonymous.build(
                fileobj=context,
                custom_context=True,
                tag=layer_name(environment),
                labels={LABEL: "environment"},
                network_mode="none",
                use_config_proxy=False,
                rm=True,
                forcerm=True,
                decode=True,
            )
            for event in events:
                if "error" in event:
                    raise DockerException(event["error"])

    @contextmanager
    def _pack_context(self, dockerfile: str) -> Iterator[IO[bytes]]:
        with tempfile.TemporaryFile() as installed, tempfile.TemporaryFile() as context:
            installed.writelines(self._engine.get_archive(self._container, DEPENDENCIES)[0])
            with tarfile.open(fileobj=context, mode="w") as archive:
                _add_to_archive(archive, "Dockerfile", io.BytesIO(dockerfile.encode()))
                _add_to_archive(archive, "env.tar", installed)
            context.seek(0)
            yield context


def _obtain_uv(image: Platform) -> Path:
    """Return our own uv if the image can run it, or else the same release built for any Linux."""
    here = (sys.platform, platform.machine(), platform.libc_ver()[0])
    if here == ("linux", image["machine"], image["libc"]):
        return Path(uv_program())
    folder = cache_path("tools", f"uv-{version('uv')}-{image['machine']}")
    with lock_path(folder):
        if not (folder / "bin" / "uv").exists():
            shutil.rmtree(folder, ignore_errors=True)
            target = [
                f"--target={folder}",
                f"--python-platform={image['machine']}-unknown-linux-musl",
            ]
            wheel = [f"uv=={version('uv')}", "--only-binary=:all:", f"--python={sys.executable}"]
            if not (outcome := run_uv(["pip", "install", *target, *wheel], {})).succeeded:
                raise explain(outcome.output)
    return folder / "bin" / "uv"


def _pack_uv(program: Path) -> bytes:
    folder = tarfile.TarInfo("patchgate")
    folder.type, folder.mode, folder.uid, folder.gid = tarfile.DIRTYPE, 0o755, NOBODY, NOBODY
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive, program.open("rb") as file:
        archive.addfile(folder)
        _add_to_archive(archive, "patchgate/uv", file)
    return packed.getvalue()


def _add_to_archive(archive: tarfile.TarFile, name: str, file: IO[bytes]) -> None:
    member = tarfile.TarInfo(name)
    member.size, member.mode = file.seek(0, io.SEEK_END), 0o755
    file.seek(0)
    archive.addfile(member, file)
