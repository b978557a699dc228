"""Finds the base and the candidate in a repository, a subfolder of one, or a plain directory."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path

from patchgate.core.errors import UsageError
from patchgate.core.git import Git
from patchgate.core.patch.diff.paths import parents
from patchgate.core.patch.limits import SizeBudget
from patchgate.core.patch.scratch import ATTRIBUTES
from patchgate.core.patch.submodule import list_submodules
from patchgate.core.patch.tree import File, Tree
from patchgate.core.redaction import strip_credentials
from patchgate.core.repository import disk
from patchgate.core.repository.checkout import Checkout
from patchgate.core.repository.merge import Conflict, merge_commit, merge_working_tree
from patchgate.core.repository.objects import Objects
from patchgate.core.user_files.mistakes import find_nearest

USUAL_BRANCHES = ("main", "master", "trunk", "develop")
LOCAL, ORIGIN = "refs/heads/", "refs/remotes/origin/"


@dataclass(frozen=True)
class Base:
    name: str
    commit: str | None
    """None for a plain directory."""
    tree: Tree


class Repository:
    def __init__(self, path: Path, prefix: str | None) -> None:
        self.path = path
        self.prefix = prefix
        """The project's folder from the repository's root, such as `lib/`. None outside git."""
        self._git = Git(path)
        self._objects = Objects(self._git)

    @classmethod
    def open(cls, path: Path) -> "Repository":
        path = path.resolve()
        if not path.is_dir():
            raise UsageError(
                "not-a-repository",
                f"{path} is not a directory.",
                "Name the project's folder as REPO, and a patch file with --patch.",
            )
        is_bare = (path / "HEAD").is_file() and (path / "objects").is_dir()
        if not is_bare and not any((folder / ".git").exists() for folder in (path, *path.parents)):
            return cls(path, None)
        git = Git(path)
        prefix = git.run("rev-parse", "--show-prefix").decode("utf-8", "surrogateescape")[:-1]
        # An archive unpacked inside somebody's checkout is not part of that checkout.
        return cls(path, prefix if not prefix or git.ask("ls-tree", "HEAD") else None)

    def base(self, revision: str | None) -> Base:
        """Return the tip of a revision, by default of the default branch."""
        self._require_git()
        name = revision or self.default_branch
        if name is None:
            self.commit("HEAD")
            raise UsageError(
                "no-default-branch",
                f"{self.path} has no origin/HEAD and no branch named {', '.join(USUAL_BRANCHES)}.",
                "Name the branch that the patch would merge into with --base.",
            )
        return self._read_base(name, self.commit(name))

    def base_for_patch_files(
        self, revision: str | None, left_out: Collection[Path], patches: Iterable[bytes] = ()
    ) -> Base:
        """A patch file needs no history, so a plain directory or a detached HEAD will do."""
        if self.prefix is None and revision is None:
            files = disk.read_plain_directory(self.path, left_out, patches)
            return Base(self.path.name, None, Tree(files))
        return self.base(revision or self.default_branch or "HEAD")

    def merge_revision(self, base: Base, head: str) -> Tree | Conflict:
        """Return the project as it would be once the revision is merged into the base."""
        commit = self.commit(head)
        if self._contains_base([commit], base, head):
            return self.snapshot(commit)
        return merge_commit(self._objects, str(base.commit), commit)

    def merge_working_tree(self, base: Base, left_out: Collection[Path]) -> Tree | Conflict:
        """Merge the working tree into the base. No file at or under `left_out` is added."""
        self._require_work_tree()
        # While a merge is under way, the next commit will have two parents.
        merging = self._git.ask("rev-parse", "--verify", "--quiet", "MERGE_HEAD")
        heads = [self.commit("HEAD"), *filter(None, [merging])]
        if self._contains_base(heads, base, "HEAD"):
            return self._read_working_tree(base, left_out)
        committed = self._read_base("HEAD", heads[0])
        working = self._read_working_tree(committed, left_out)
        tip, prefix = str(base.commit), self.prefix or ""
        return merge_working_tree(self._objects, prefix, tip, heads, committed.tree, working)

    def _contains_base(self, heads: list[str], base: Base, name: str) -> bool:
        fork = self._git.ask("merge-base", str(base.commit), *heads)
        if fork is None:
            shallow = self._git.ask("rev-parse", "--is-shallow-repository") == "true"
            raise UsageError(
                "no-merge-base",
                f"{base.name} and {name} share no commit"
                + (" in this shallow clone." if shallow else "."),
                "Run `git fetch --unshallow`, or check out with `fetch-depth: 0` in CI."
                if shallow
                else "Pass the branch that the candidate started from as --base.",
            )
        return fork == base.commit

    def describe_checkout(self, base: Base) -> Checkout:
        if self.prefix is None:
            return Checkout(folder=str(self.path), is_plain_directory=True)
        outer = {}
        for folder in (*parents(self.prefix.rstrip("/")), "") if self.prefix else ():
            path = f"{folder}/{ATTRIBUTES}".lstrip("/")
            found = self._git.attempt(("cat-file", "blob", f"{base.commit}:{path}"))
            if found.returncode == 0:
                outer[path] = found.stdout.decode("latin-1")
        return Checkout(
            folder=str(self.path),
            prefix=self.prefix,
            outer_attributes=outer,
            lfs_stores=[str(store) for store in self._list_lfs_stores(base)],
        )

    def _list_lfs_stores(self, base: Base) -> list[Path]:
        home = (self.path / str(self._git.ask("rev-parse", "--git-common-dir"))).resolve()
        own = home / (self._git.ask("config", "--type=path", "lfs.storage") or "lfs")
        submodules = self._objects.list_submodule_repositories()
        submodules += [self.path / folder / ".git" for folder in list_submodules(base.tree)]
        return [own, *(folder / "lfs" for folder in submodules)]

    def nearest_tag(self, base: Base) -> str | None:
        return base.commit and self._git.ask("describe", "--tags", "--abbrev=0", base.commit)

    def find_commit_date(self, base: Base) -> date | None:
        day = base.commit and self._git.ask(
            "show", "--no-patch", "--no-show-signature", "--format=%cs", base.commit
        )
        return date.fromisoformat(day) if day and re.fullmatch(r"\d{4}-\d\d-\d\d", day) else None

    def branches(self) -> dict[str, str]:
        """Return the commit of each local and remote branch, by its short name."""
        self._require_git()
        form = "--format=%(refname) %(objectname) %(symref)"
        listing = self._git.ask("for-each-ref", form, "refs/remotes/", LOCAL) or ""
        refs = (line.split(" ") for line in listing.splitlines())
        return {ref.split("/", 2)[2]: commit for ref, commit, target in refs if not target}

    def is_merged(self, commit: str, into: str) -> bool:
        return self._git.ask("merge-base", "--is-ancestor", commit, into) is not None

    def origin(self) -> str | None:
        return None if self.prefix is None else self._git.ask("config", "remote.origin.url")

    def identity(self) -> str:
        """Return what all clones share: the origin without credentials, or else the path."""
        if not (origin := self.origin()):
            return str(self.path)
        return f"{strip_credentials(origin).removesuffix('.git')} {self.prefix}".strip()

    def snapshot(self, revision: str) -> Tree:
        """Return a candidate's tree.

        Read the base first, because whatever is new counts against the limits on a patch.
        """
        return Tree(self._objects.commit(self.commit(revision), SizeBudget()))

    def file_at(self, revision: str, path: Path) -> File | None:
        """Return one file of a revision, by its place under this folder."""
        name = path.relative_to(self.path).as_posix()
        return self._objects.commit(self.commit(revision), SizeBudget(of_project=True), name).get(
            name
        )

    def _read_working_tree(self, known: Base, left_out: Collection[Path]) -> Tree:
        found = disk.read_working_tree(self._objects, SizeBudget(), left_out)
        return self.describe_checkout(known).restore_stored_form(Tree(found.files), found.edited)

    def _require_work_tree(self) -> None:
        self._require_git()
        if self._git.ask("rev-parse", "--is-inside-work-tree") != "true":
            raise UsageError(
                "not-a-repository",
                f"{self.path} has no working tree.",
                "Name the candidate with --head or --patch.",
            )

    @cached_property
    def default_branch(self) -> str | None:
        named = self._refs.get(f"{ORIGIN}HEAD", "").removeprefix(ORIGIN)
        for name in (named, *USUAL_BRANCHES):
            local, remote = f"{LOCAL}{name}" in self._refs, f"{ORIGIN}{name}" in self._refs
            if local and not (remote and self._is_behind_origin(name)):
                return name
            if remote:
                return f"origin/{name}"
        branches = [ref.removeprefix(LOCAL) for ref in self._refs if ref.startswith(LOCAL)]
        return branches[0] if len(branches) == 1 else None

    def _is_behind_origin(self, name: str) -> bool:
        # Against a stale local branch, other people's merged work would count as the patch's.
        counts = self._git.ask(
            "rev-list", "--count", "--left-right", f"{LOCAL}{name}...{ORIGIN}{name}"
        )
        ahead, behind = (counts or "0 0").split()
        return ahead == "0" and behind != "0"

    @cached_property
    def _refs(self) -> dict[str, str]:
        """Branches, each with the ref that it points to if it is symbolic."""
        listing = self._git.ask("for-each-ref", "--format=%(refname) %(symref)", LOCAL, ORIGIN)
        return dict(line.split(" ", 1) for line in (listing or "").split("\n") if line)

    def _read_base(self, name: str, commit: str) -> Base:
        tree = Tree(self._objects.commit(commit, SizeBudget(of_project=True)))
        return Base(name, commit, tree)

    def commit(self, revision: str) -> str:
        self._require_git()
        # Git would prefer a tag, so one named `main` could otherwise pose as the base.
        branches = [f"refs/remotes/{revision}", f"{LOCAL}{revision}"]
        wanted = next((ref for ref in branches if ref in self._refs), revision) + "^{commit}"
        commit = self._git.ask("rev-parse", "--verify", "--quiet", "--end-of-options", wanted)
        if commit and commit.isalnum():
            return commit
        if not self._refs and revision == "HEAD":
            raise UsageError(
                "unknown-revision", f"{self.path} has no commits.", "Commit the base first."
            )
        names = [ref.removeprefix(LOCAL).removeprefix("refs/remotes/") for ref in self._refs]
        match = (
            f"origin/{revision}" if f"origin/{revision}" in names else find_nearest(revision, names)
        )
        if not match and revision.removeprefix("origin/") in USUAL_BRANCHES:
            match = self.default_branch
        raise UsageError(
            "unknown-revision",
            f"{self.path} has no commit named {revision!r}.",
            f"Did you mean {match}?" if match else "Check the name, or `git fetch` it first.",
        )

    def _require_git(self) -> None:
        if self.prefix is None:
            raise UsageError(
                "not-a-repository",
                f"{self.path} is not tracked by git, so it has no revisions to compare.",
                "Name a git checkout as REPO, or give a patch file with --patch and no --base.",
            )
