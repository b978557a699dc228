"""Follows CI definitions, hook settings and the settings' commands to all that defines them."""

import re
import shlex
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from patchgate.core.project.ci.parts import WHOLE_FILE, FilePart, RepositoryFiles, get_folder, join
from patchgate.core.project.ci.pipelines import STRUCTURED, read_steps
from patchgate.core.project.ci.places import ProtectedPlace, find_place, holds_places
from patchgate.core.project.ci.python_scripts import find_imported_names, find_started_commands
from patchgate.core.project.ci.roles import Roles
from patchgate.core.project.ci.runners import FOLDER_OPTIONS, RUNNERS
from patchgate.core.project.ci.shell import (
    get_program_name,
    list_operands,
    list_option_values,
    split_commands,
    unwrap_command,
)
from patchgate.core.settings.schema import Settings

SHELLS = {"sh", "bash", "dash", "zsh", "source", ".", "pwsh", "powershell", "cmd"}
INTERPRETERS = {"python", "node", "ruby", "perl", "php", "rscript", "tsx", "ts-node", *SHELLS}
INTERPRETER_OPTIONS_WITH_VALUE = ("-W", "-X", "-o", "-eo", "-euo", "-euxo", "-ExecutionPolicy")
ACTION_FILES = ("action.yml", "action.yaml")
MAX_FOLDERS = 8


@dataclass
class ProtectedContent:
    """What one file contributes to the commands that were followed."""

    reason: str = ""
    """Why all of it is protected, if it is."""
    parts: dict[str, list[FilePart]] = field(default_factory=lambda: defaultdict(list))
    caller: str = ""
    """The file or setting that first led to its parts."""


@dataclass(frozen=True)
class CallSite:
    """Where a command was found."""

    origin: str
    """The CI file or the setting from which it was reached."""
    folders: tuple[str, ...]
    """Its possible working directories, the likeliest first."""
    starts_the_program: bool = False
    """Whether it comes from `command.run`, which ends in the code under test."""

    def prefer_folders(self, *folders: str | None) -> "CallSite":
        """Return the same site with these working directories as the likeliest."""
        known = dict.fromkeys(filter(None, (*folders, *self.folders)))
        return replace(self, folders=tuple(known)[:MAX_FOLDERS])


def find_protected_content(
    files: RepositoryFiles, settings: Settings
) -> dict[str, ProtectedContent]:
    """Return, by path, everything that CI, the hooks and the settings' commands depend on."""
    follower = Follower(files)
    project = (files.prefix.rstrip("/") or ".",)
    # This comes first, so that the program is known as such if CI turns out to run it too.
    follower.follow_setting(
        settings.command.run, CallSite("`command.run`", project, starts_the_program=True)
    )
    follower.follow_setting(settings.build.command, CallSite("`build.command`", project))
    follower.follow_setting(settings.suite.command, CallSite("`suite.command`", project))
    follower.follow_places()
    return follower.definitions


class Follower:
    """Works through a queue of files and scripts, each of which may lead to more."""

    def __init__(self, files: RepositoryFiles) -> None:
        self.definitions: dict[str, ProtectedContent] = defaultdict(ProtectedContent)
        self._files = files
        self._roles = Roles(files)
        self._under_test: set[str] = set()
        self._seen: set[tuple[object, ...]] = set()
        self._queue: deque[Callable[[], None]] = deque()

    def follow_setting(self, command: list[str] | None, site: CallSite) -> None:
        if not command:
            return
        # The script that a setting names defines its command, even if it lies among the tests.
        for word in () if site.starts_the_program else command[:2]:
            scripts = self._files.find(word, site.folders)
            for path in filter(self._roles.is_shell_script, scripts):
                self._call(path, site)
        self._enqueue(self._follow_script, shlex.join(command), site)
        self._drain()

    def follow_places(self) -> None:
        for path, place in self._find_places():
            self._protect(path, place.value)
            if place is not ProtectedPlace.CODE_OWNERS:
                project = self._files.prefix.rstrip("/") or "."
                roots = (project, ".") if path.startswith(self._files.prefix) else (".", project)
                self._enqueue(self._follow_file, path, CallSite(path, roots))
        self._drain()

    def _find_places(self) -> list[tuple[str, ProtectedPlace]]:
        """Return the files that are protected by name, also those behind a link to a folder."""
        files = self._files
        paths = list(files.by_path)
        for link in (
            p for p in files.by_path if holds_places(p, files.prefix) and files.is_link(p)
        ):
            self._protect(link, "it is a link in place of a folder that holds protected paths")
            folder = files.follow_links(link)[-1]
            inside = (path for path in files.by_path if path.startswith(f"{folder}/"))
            paths += [link + path.removeprefix(folder) for path in inside]
        return [(path, place) for path in paths if (place := find_place(path, files.prefix))]

    def _enqueue(self, step: Callable[..., None], subject: str, site: CallSite) -> None:
        """Each step is taken once, so that files which call each other come to an end."""
        key = (step, subject, site.folders[0], site.starts_the_program)
        if key not in self._seen:
            self._seen.add(key)
            self._queue.append(partial(step, subject, site))

    def _drain(self) -> None:
        while self._queue:
            self._queue.popleft()()

    def _protect(self, path: str, reason: str) -> None:
        for each in self._files.follow_links(path):
            definition = self.definitions[each]
            definition.reason = definition.reason or reason

    def _call(self, path: str, site: CallSite) -> None:
        """Protect the whole file, and follow what it runs in turn."""
        self._protect(path, f"{site.origin} includes or calls it")
        self._enqueue(self._follow_file, path, site)

    def _follow_file(self, path: str, site: CallSite) -> None:
        text = self._files.text(path)
        site = replace(site, folders=(*site.folders, get_folder(path))).prefer_folders()
        if self._roles.is_shell_script(path):
            self._follow_script(text, site, get_folder(path))
        elif path.endswith(".py") or re.match(r"#!.*\b(python|uv)", text):
            self._follow_imports(path, site)
            self._follow_script(find_started_commands(text), site, get_folder(path))
        elif not path.endswith((".md", ".rst", ".txt")):
            self._follow_pipeline(path, site)

    def _follow_pipeline(self, path: str, site: CallSite) -> None:
        files = self._files
        for step in read_steps(files, path):
            if step.kind == "script":
                folders = (files.find_folder(name, site.folders) for name in step.folders)
                self._follow_script(step.text, site.prefer_folders(*folders), get_folder(path))
            elif step.kind == "action":
                self._follow_action(step.text, site)
            else:
                # GitLab's paths start at the root, and those of Azure and of actions at the file.
                for folder in (site.folders[0], get_folder(path)):
                    for included in files.find(step.text, [folder]):
                        if included.endswith(STRUCTURED) or not self._is_product(included):
                            self._call(included, site)

    def _follow_action(self, name: str, site: CallSite) -> None:
        """A reusable workflow is one file. An action is a folder, which may be the project's."""
        files = self._files
        paths = files.find(name, site.folders)
        if folder := files.find_folder(name, site.folders):
            paths += [path for name in ACTION_FILES for path in files.find(name, [folder])]
            if folder not in (".", files.prefix.rstrip("/")):
                paths += files.find("**", [folder])
        for path in paths:
            self._call(path, site)

    def _follow_script(self, script: str, site: CallSite, own_folder: str | None = None) -> None:
        for words in split_commands(script):
            # A variable at the start of a path usually holds the script's own folder.
            by_variable = any(word.startswith("$") and "/" in word for word in words[:2])
            here = site.prefer_folders(own_folder) if by_variable else site
            if words[0] in ("cd", "pushd"):
                target = "".join(list_operands(words[1:])[:1])
                found = self._files.find_folder(target, here.folders)
                site = site.prefer_folders(own_folder if found is None and "$" in target else found)
                continue
            while words:
                folders = list_option_values(words, FOLDER_OPTIONS)
                here = here.prefer_folders(
                    *(self._files.find_folder(f, here.folders) for f in folders)
                )
                words = self._follow_command(words, here)

    def _follow_command(self, words: list[str], site: CallSite) -> list[str]:
        """Return the command that this one hands over to, if it is only a wrapper."""
        program, arguments = get_program_name(words[0]), words[1:]
        self._follow_runner(program, arguments, site)
        if program in INTERPRETERS:
            return self._follow_interpreter(program, arguments, site)
        if arguments[:2] == ["pipeline", "upload"]:  # Buildkite's way to include a file.
            for name in list_operands(arguments[2:]):
                for path in self._files.find(name, site.folders):
                    self._call(path, site)
        for path in self._files.find(words[0], site.folders):
            if self._can_be_started(path, words[0]):
                self._run(path, site)
        return unwrap_command(words)

    def _follow_interpreter(self, name: str, arguments: list[str], site: CallSite) -> list[str]:
        rest = [*list_operands(arguments, INTERPRETER_OPTIONS_WITH_VALUE), ""]
        options = arguments[: arguments.index(rest[0])] if rest[0] else []
        last_option = "".join(options[-1:]).lower()
        if name == "python" and last_option == "-m":
            for path in self._find_module(rest[0], site.folders):
                if self._roles.is_helper(path):
                    self._run(path, site)
            return arguments[len(options) :] if "." not in rest[0] else []
        if name in SHELLS and (last_option.endswith("c") or last_option == "-command"):
            self._enqueue(self._follow_script, rest[0], site)
        else:
            for path in self._files.find(rest[0], site.folders):
                self._run(path, site)
        return []

    def _follow_runner(self, program: str, arguments: list[str], site: CallSite) -> None:
        for runner in RUNNERS.get(program, ()):
            names = list_option_values(arguments, runner.file_options) or runner.file_names
            for folder in site.folders:
                paths = [path for name in names for path in self._files.find(name, [folder])]
                for path in paths:
                    for part in runner.read(self._files, path, arguments):
                        self._add_part(
                            part, site.prefer_folders(get_folder(path)).prefer_folders(folder)
                        )
                if paths:
                    break

    def _add_part(self, part: FilePart, site: CallSite) -> None:
        *links, path = self._files.follow_links(part.path)
        for whole in [*links, path] if part.name == WHOLE_FILE else links:
            definition = self.definitions[whole]
            definition.reason = definition.reason or f"{site.origin} includes or calls it"
        definition = self.definitions[path]
        definition.caller = definition.caller or site.origin
        if part not in definition.parts[part.name]:
            definition.parts[part.name].append(part)
        if path.endswith(".py"):
            self._enqueue(self._follow_imports, path, site)
        self._enqueue(self._follow_script, part.script, site)

    def _run(self, path: str, site: CallSite) -> None:
        """Do the same for a file that a command starts, unless it is the project's own code."""
        if site.starts_the_program and not self._roles.is_launcher(path):
            self._under_test.add(path)
        elif site.starts_the_program or not self._is_product(path):
            self._call(path, site)

    def _is_product(self, path: str) -> bool:
        return path in self._under_test or not self._roles.is_tooling(path)

    def _can_be_started(self, path: str, word: str) -> bool:
        """Tell a program from prose or data that happens to start a line."""
        is_path = "/" in word or "\\" in word
        if not is_path and not word.endswith((".bat", ".cmd", ".ps1", ".sh")):
            return False
        is_executable = self._files.by_path[self._files.follow_links(path)[-1]].mode == "executable"
        has_shebang = self._files.text(path).startswith("#!")
        return is_executable or has_shebang or self._roles.is_shell_script(path)

    def _follow_imports(self, path: str, site: CallSite) -> None:
        for name in find_imported_names(self._files.text(path)):
            for module in self._find_module(name, (get_folder(path), *site.folders)):
                if module not in self._under_test and self._roles.is_helper(module):
                    self._call(module, site)

    def _find_module(self, name: str, folders: Sequence[str]) -> list[str]:
        stem = name.lstrip(".").replace(".", "/")
        files = (f"{stem}.py", f"{stem}/__main__.py", f"{stem}/__init__.py") if stem else ()
        paths = (join(folder, file) for folder in folders for file in files)
        return [path for path in dict.fromkeys(paths) if path in self._files.by_path]
