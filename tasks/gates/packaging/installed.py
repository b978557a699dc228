"""Installs the candidate as a user would, and loads its modules and console scripts.

The base is installed too only if something fails, since a fault that it shares is not the patch's.
"""

import posixpath
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from patchgate.containers.projects import describe_package, guess_version
from patchgate.containers.protocol.shipping import ImportFailure, Installation, TryInstalling
from patchgate.core.models.evidence import Evidence, Finding
from patchgate.core.text import format_count
from patchgate.tasks.analysis.slice.project import looks_private
from patchgate.tasks.context.gate_context import Side
from patchgate.tasks.gates.packaging.dependencies import Dependencies
from patchgate.tasks.gates.packaging.edits import Edits
from patchgate.tasks.gates.packaging.results import make_finding, make_row
from patchgate.tasks.gates.packaging.undeclared import (
    UNDECLARED,
    declares_dependencies,
    explain_absence,
)
from patchgate.tasks.gates.packaging.wheel_contents import (
    find_left_out,
    list_data_files,
    names_file,
)

IMPORT_FAILS = "import-fails"
"""The module cannot be imported even in the checkout, so no later gate could tell anything more."""
MAX_MODULES = 60
SECONDS_TO_IMPORT = 60
SLOWER_THAN_EDITABLE = 10
WANTS_ARGUMENTS = ("SystemExit", "2")
"""A command that reads its command line as it is imported ends so, since it is given none."""
MISSING_SOMETHING = ("ModuleNotFoundError", "ImportError", "FileNotFoundError")


def check_installed(edits: Edits) -> Evidence:
    check = InstalledCheck(edits)
    return check.run() if check.builds_wheel or check.modules else Evidence()


class InstalledCheck:
    def __init__(self, edits: Edits) -> None:
        self._edits = edits
        self._base, self._candidate = edits.context.base, edits.context.candidate
        self.builds_wheel = self._may_change_wheel() and edits.after.has_wheel
        self._wanted = list(dict.fromkeys(self._list_modules_at_risk()))
        self.modules = self._wanted[:MAX_MODULES]

    def run(self) -> Evidence:
        now = self._install(self._candidate, self._edits.after)
        if now["build_failure"]:
            return self._explain_failed_build(now["build_failure"])
        left_out = self._find_left_out(now)
        failures = {name: failure for name, failure in now["imported"].items() if failure}
        # A file that is left out is the cause, and the import that it breaks only the effect.
        broken = [] if left_out else self._report_imports(failures)
        scripts = [] if left_out or broken else list(self._report_scripts(now))
        rows = [make_row("wheel", "", not left_out)] if self.builds_wheel else []
        rows += [
            make_row("script" if ":" in name else "import", name, not failure)
            for name, failure in now["imported"].items()
        ]
        loaded = format_count(sum(not one for one in now["imported"].values()), "module")
        untried = len(self._wanted) - len(self.modules)
        return Evidence(
            summary=f"{loaded} imported from the {'wheel' if self.builds_wheel else 'checkout'}",
            findings=[*left_out, *broken, *scripts],
            not_judged=[f"{untried} more modules were not imported alone."] if untried else [],
            rows=rows,
        )

    def _may_change_wheel(self) -> bool:
        """Most edits to existing modules neither change what is shipped nor need more of it."""
        edits, base, candidate = self._edits, self._base, self._candidate
        paths = edits.context.patch.changes
        added = [path for path in paths if path not in base.tree and "/" in path]
        if edits.edits_packaging or ".gitignore" in paths or any(map(self._is_packaged, added)):
            return True
        if any(path not in candidate.tree or path not in base.tree for path in edits.sources):
            return True
        for one in edits.added_imports:
            package = (candidate.layout.module_name(one.path) or "").partition(".")[0]
            is_nearby = one.top == package and one.module.count(".") <= 1
            if one.top in edits.own_names and not is_nearby:
                return True
        return any(
            names_file(candidate.tree[source].data, path, candidate)
            and not names_file(base.tree[source].data, path, candidate)
            for path in (list_data_files(candidate) if edits.changed_code else ())
            for source in edits.kept_sources
        )

    def _is_packaged(self, path: str) -> bool:
        name = self._candidate.layout.module_name(posixpath.dirname(path) + "/__init__.py") or ""
        is_product = self._candidate.layout.is_product(path)
        return is_product and name.partition(".")[0] in self._edits.slice.candidate.packages

    def _list_modules_at_risk(self) -> Iterator[str]:
        """Yield the modules whose import the patch may affect, the changed ones first."""
        edits, layout = self._edits, self._candidate.layout
        paths = [
            (change.new or change.symbol).path
            for change in (edits.slice.changes if edits.sources else ())
            if change.symbol.kind != "function" or change.symbol.runs_at_import or not change.new
        ]
        if self.builds_wheel or edits.changes_dependencies:
            paths += edits.kept_sources
        if not (paths or edits.edits_packaging or edits.changes_dependencies):
            return
        stems = {(layout.module_name(path) or "").rpartition(".")[2].encode() for path in paths}
        is_everything = edits.changes_dependencies or edits.edits_packaging
        others = (
            path
            for path in sorted(layout.sources(), key=lambda path: path.count("/"))
            if not looks_private(layout.module_name(path) or "_")
            if is_everything or self._imports_any(path, stems)
        )
        for path in (*paths, *islice(others, 10 * MAX_MODULES)):
            name = layout.module_name(path)
            if path in self._candidate.tree and name and self._is_safe_to_import(path, name):
                yield name

    def _imports_any(self, path: str, stems: set[bytes]) -> bool:
        module = self._edits.slice.candidate.modules.get(path)
        sources = module.facts["imports"].values() if module else ()
        words = (f"{source}.{name}".encode().split(b".") for _, source, name in sources)
        return any(map(stems.intersection, words))

    def _is_safe_to_import(self, path: str, name: str) -> bool:
        """Importing a program would run it. Alembic's env.py is one too."""
        is_program = name.endswith("__main__") or path.endswith(("/env.py", "manage.py"))
        return not is_program and not posixpath.basename(path)[0].isdigit()

    def _install(self, side: Side, dependencies: Dependencies) -> Installation:
        packages = dependencies.packages if self.builds_wheel else []
        installed = None
        if declares_dependencies(self._edits):
            with_optional = not dependencies.has_wheel
            installed = sorted(dependencies.list_packages(dependencies.here, with_optional))
            installed += [] if packages else dependencies.needs.own_names
        seconds = SECONDS_TO_IMPORT + SLOWER_THAN_EDITABLE * side.build().seconds
        request = TryInstalling(
            packages=[*map(describe_package, packages)],
            version=guess_version(side.tree, side.tag),
            import_roots=side.layout.import_roots,
            dependencies=installed,
            modules=self.modules,
            seconds=seconds,
        )
        return side.call(request, timeout=seconds + 30)

    @cached_property
    def _before(self) -> Installation:
        return self._install(self._base, self._edits.before)

    def _explain_failed_build(self, log: str) -> Evidence:
        why = log.strip().rpartition("\n")[2]
        if self._before["build_failure"]:
            return Evidence(not_judged=[f"No wheel can be built here, on the base either: {why}"])
        finding = make_finding("no-wheel", "wheel", f"the wheel can no longer be built: {why}")
        return Evidence(findings=[finding], rows=[make_row("wheel", "", False)])

    def _find_left_out(self, now: Installation) -> list[Finding]:
        if not self.builds_wheel:
            return []
        return find_left_out(self._edits, now["files"], lambda: self._before["files"])

    def _report_imports(self, failures: dict[str, ImportFailure]) -> list[Finding]:
        """Return one finding for each distinct error."""
        new = {
            name: failure
            for name, failure in failures.items()
            if ":" not in name and self._is_new_fault(name, failure)
        }
        if not new:
            return []
        request = TryInstalling(
            packages=[],
            version="",
            import_roots=self._candidate.layout.import_roots,
            dependencies=None,
            modules=list(new),
            seconds=SECONDS_TO_IMPORT,
        )
        in_checkout = self._candidate.call(request)["imported"]
        findings = (
            self._report_import(name, new[name], in_checkout.get(name))
            for name in sorted(new, key=len, reverse=True)
        )
        return list({finding.id: finding for finding in findings}.values())

    def _is_new_fault(self, name: str, failure: ImportFailure) -> bool:
        if looks_private(name) and "circular import" in failure["message"]:
            return False  # Users come to it through a public module, which is tried too.
        if name in self._old_modules:
            return self._before["imported"].get(name, failure) is None
        # A new module may be meant for those who have an extra, or be imported only on Windows.
        package, after = failure["missing"].partition(".")[0], self._edits.after
        if package and package not in self._edits.own_names:
            return False  # `undeclared.py` judges that.
        is_for_others = (
            failure["error"] == "ImportError" and "cannot import" not in failure["message"]
        )
        shared = self._before["imported"].values() if failure["error"] in MISSING_SOMETHING else ()
        return (
            failure["error"] in MISSING_SOMETHING
            and not (is_for_others or (looks_private(name) and not after.has_wheel))
            and all(not old or old["message"] != failure["message"] for old in shared)
        )

    @cached_property
    def _old_modules(self) -> set[str | None]:
        return set(map(self._base.layout.module_name, self._base.layout.sources()))

    def _report_import(
        self, name: str, failure: ImportFailure, in_checkout: ImportFailure | None
    ) -> Finding:
        paths = self._edits.slice.candidate.modules.values()
        path = next((one.path for one in paths if one.name == (failure["module"] or name)), None)
        message = f"import {name} raises {failure['error']}: {failure['message']}"
        kind, subject = "import-fails-when-installed", ("error", failure["message"])
        package = failure["missing"].partition(".")[0]
        if package and package not in self._edits.own_names:
            kind, subject = UNDECLARED, ("package", package)
            message = f"{package} is imported, but {explain_absence(package, self._edits.after)}"
            message += f": import {name} raises {failure['error']}"
        elif not in_checkout:
            message = f"as users install it, {message}"
        ends_the_check = in_checkout and name in self._old_modules
        return make_finding(
            IMPORT_FAILS if ends_the_check else kind,
            subject,
            message,
            path=path,
            line=failure["line"] or None,
            symbol=name,
        )

    def _report_scripts(self, now: Installation) -> Iterator[Finding]:
        failing = {
            command: target
            for command, target in now["scripts"].items()
            if (failure := now["imported"].get(target))
            if (failure["error"], failure["message"]) != WANTS_ARGUMENTS
        }
        may_have_lost = self._edits.edits_packaging and any(
            b"scripts" in self._base.tree[path].data
            for path in self._edits.context.patch.changes
            if path in self._base.tree
        )
        if not (failing or (may_have_lost and self.builds_wheel)):
            return
        before = self._before
        for command in sorted(before["scripts"].keys() - now["scripts"].keys()):
            message = f"the command {command} is no longer installed"
            yield make_finding("broken-script", ("script", command), message, symbol=command)
        for command, target in failing.items():
            failure = now["imported"][target]
            package = failure["missing"].partition(".")[0] if failure else ""
            after = self._edits.after
            is_new = command not in before["scripts"]
            needs_extra = is_new and package and after.provides(package, after.here, True)
            if failure and not (
                needs_extra or before["imported"].get(before["scripts"].get(command, ""))
            ):
                message = f"the command {command} raises {failure['error']}: {failure['message']}"
                yield make_finding("broken-script", ("script", command), message, symbol=target)
