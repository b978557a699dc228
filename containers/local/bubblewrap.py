"""The bubblewrap command line: an empty machine with the system's programs and one interpreter."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

ROOT = "/tmp/patchgate"
DEPENDENCIES = "/patchgate/env"
PROGRAM_FOLDERS = ("bin", "sbin", "lib", "lib32", "lib64", "libexec", "include")
SYSTEM = (
    *(f"{prefix}/{name}" for prefix in ("", "/usr", "/usr/local") for name in PROGRAM_FOLDERS),
    *("/usr/share", "/usr/local/share", "/nix/store"),
    *("/etc/alternatives", "/etc/ld.so.cache", "/etc/ssl/certs", "/etc/mime.types"),
    *("/etc/os-release", "/etc/protocols", "/etc/services"),
)
NAME_SERVICE = ("/etc/hosts", "/etc/resolv.conf")
NAMESPACES = ("--unshare-pid", "--unshare-ipc", "--unshare-uts")
APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
APPARMOR_SYMPTOMS = ("Failed RTM_NEWADDR", "setting up uid map: Permission denied")
APPARMOR_REMEDY = (
    "Give bwrap an AppArmor profile (see docs/start/install.md), or lift the restriction with "
    "`sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0`."
)


@dataclass(frozen=True)
class Bubblewrap:
    program: str
    limits_disk: bool
    shares_network: bool = False

    def command(self, binds: dict[str, Path], texts: dict[str, int], disk_mb: int) -> list[str]:
        """Return the words that go before the program to run.

        `binds` are read-only folders, and `texts` are descriptors whose content becomes a file.
        Both are keyed by their path inside the sandbox.
        """
        words = [self.program, *NAMESPACES, "--as-pid-1", "--hostname", "patchgate"]
        if not self.shares_network:
            words.append("--unshare-net")
        if os.geteuid() == 0:
            # A user namespace would leave root's own id underneath, which no process limit binds.
            # The guest uses these two rights to become someone else, and so loses them.
            words += ["--cap-drop", "ALL", "--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"]
        else:
            words += ["--unshare-user"]
        words += ["--proc", "/proc", "--dev", "/dev"]
        words += [*self._tmpfs_options("/tmp", disk_mb), *self._tmpfs_options("/dev/shm", 64)]
        system = {path: Path(path) for path in SYSTEM if os.path.exists(path)}
        for inside, outside in {**system, **binds}.items():
            words += ["--dir", os.path.dirname(inside), "--ro-bind", str(outside), inside]
        for inside, descriptor in texts.items():
            words += ["--perms", "0644", "--file", str(descriptor), inside]
        return [*words, "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/"]

    def etc_files(self, user: int) -> dict[str, str]:
        texts = {
            "/etc/passwd": f"patchgate:x:{user}:{user}::{ROOT}/home:/bin/sh\n",
            "/etc/group": f"patchgate:x:{user}:\n",
            "/etc/hosts": "127.0.0.1 localhost patchgate\n::1 localhost\n",
        }
        for path in NAME_SERVICE if self.shares_network else ():
            if os.path.isfile(path):
                # A pipe carries these, and holds only so much.
                texts[path] = texts.get(path, "") + Path(path).read_text(errors="replace")[:16_000]
        return texts

    def _tmpfs_options(self, path: str, megabytes: int) -> list[str]:
        size = ["--size", str(megabytes << 20)] if self.limits_disk else []
        return ["--perms", "1777", *size, "--tmpfs", path]


@dataclass(frozen=True)
class Unusable:
    """Why bubblewrap does not work on this machine."""

    cause: str
    remedy: str


def find_bubblewrap() -> Bubblewrap | None:
    found = try_bubblewrap()
    return found if isinstance(found, Bubblewrap) else None


@cache
def try_bubblewrap() -> Bubblewrap | Unusable:
    """Run bubblewrap once, since containers and some systems forbid the namespaces it needs."""
    program = shutil.which("bwrap")
    if program is None:
        if sys.platform != "linux":
            return Unusable("Bubblewrap exists only for Linux.", "")
        remedy = "Install bubblewrap (`apt install bubblewrap`, `dnf install bubblewrap`)."
        return Unusable("Bubblewrap is not installed.", remedy)
    output = ""
    for limits_disk in (True, False):  # Before version 0.7, bubblewrap has no `--size`.
        found = Bubblewrap(program, limits_disk)
        command = [*found.command({}, {}, 16), "/bin/sh", "-c", ""]
        trial = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if trial.returncode == 0:
            return found
        output = " ".join(trial.stderr.split())[:200] or f"exit status {trial.returncode}"
    return _explain_failure(output.rstrip("."))


def _explain_failure(output: str) -> Unusable:
    cause = f"Bubblewrap is installed, but fails: {output}."
    if APPARMOR_SWITCH.exists() and APPARMOR_SWITCH.read_text().strip() == "1":
        return Unusable(f"{cause} AppArmor restricts user namespaces here.", APPARMOR_REMEDY)
    if any(symptom in output for symptom in APPARMOR_SYMPTOMS):
        return Unusable(f"{cause} AppArmor's restriction usually causes that.", APPARMOR_REMEDY)
    remedy = (
        "Bubblewrap must be version 0.5 or later, and be allowed to make namespaces, "
        "which most containers forbid."
    )
    return Unusable(cause, remedy)


def interpreter_binds(executable: Path) -> dict[str, Path]:
    """Return the interpreter's folders. Its whole prefix will not do: it may be the home folder."""
    folders = (executable.parent.parent / name for name in PROGRAM_FOLDERS)
    return {str(folder): folder for folder in (executable.parent, *folders) if folder.exists()}
