"""Writes the workflow that makes patchgate a check on the repository's forge."""

import json
import os
import re
from dataclasses import asdict, dataclass
from importlib.metadata import distribution
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from patchgate.core.errors import UsageError
from patchgate.core.redaction import strip_credentials
from patchgate.core.repository import Repository
from patchgate.core.user_files.output_files import write_output
from patchgate.tasks.land.forge.address import GITHUB, parse_address
from patchgate.tasks.land.forge.remote import ENTERPRISE_CLOUD, ForgeKind, list_named_forges

# Some organisations allow only actions that are pinned to a commit.
ACTIONS = {
    "checkout": "3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1",
    "cache": "27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5",
    "upload-artifact": "bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0",
    "download-artifact": "37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0",
}
OLDER_ACTIONS = {
    "checkout": "11bd71901bbe5b1630ceea73d27597364c9af683 # v4.2.2",
    "cache": "0057852bfaa89a56745cba8c7296529d2fc39830 # v4.3.0",
    "upload-artifact": "c24449f33cd45d4826c6702db7e49f7cdb9b551d # v3.2.1-node20",
    "download-artifact": "ad191675b41f6a5b46da9a048cb6893812da158b # v3.1.0-node20",
}
"""Gitea and GitHub Enterprise Server lack the artifact service of the newer ones."""
FORGE_BY_HOST: dict[str, ForgeKind] = {
    "github": "github",
    "gitlab": "gitlab",
    "gitea": "gitea",
    "forgejo": "gitea",
    "codeberg": "gitea",
}
GITLAB_ROOT_FILE = ".gitlab-ci.yml"
STEPS_BY_FORGE: dict[ForgeKind, list[str]] = {
    "github": ["In a public repository, allow `pull_request_target` in the Actions policy."],
    "gitea": [
        "List who may accept findings in the setting `approvers`, and commit that too.",
        "To keep the baseline between runs, set the secret PATCHGATE_CACHE_TOKEN to an access "
        "token with the scope write:package.",
    ],
    "gitlab": [
        "Make your other jobs run in merge request pipelines, or GitLab will merge without them. "
        "docs/start/ci.md has the `workflow` rules for that.",
        "To accept findings in comments, set GATE_TOKEN (see docs/start/ci.md).",
    ],
}


@dataclass(frozen=True)
class Workflow:
    forge: ForgeKind
    branch: str = "main"
    project: str = "."
    package: str | None = None
    """What pip installs patchgate from. None leaves it to the variable GATE_PACKAGE."""
    is_advisory: bool = False
    is_on_github_cloud: bool = False

    @property
    def context(self) -> str:
        """Each project of a repository has a status of its own."""
        is_shared = self.project == "." or self.forge == "gitlab"
        return "patchgate" if is_shared else f"patchgate/{self.project}"

    @property
    def name(self) -> str:
        return re.sub(r"[^\w.-]", "-", self.context, flags=re.ASCII)

    @property
    def path(self) -> str:
        folder = ".gitlab" if self.forge == "gitlab" else f".{self.forge}/workflows"
        return f"{folder}/{self.name}.yml"

    def render(self) -> str:
        # Jinja's usual braces would clash with those of Actions.
        environment = Environment(
            loader=FileSystemLoader(Path(__file__).parent),
            variable_start_string="{=",
            variable_end_string="=}",
            undefined=StrictUndefined,
            trim_blocks=True,
            keep_trailing_newline=True,
        )
        environment.filters["tojson"] = json.dumps
        template = "gitlab.yml.jinja" if self.forge == "gitlab" else "actions.yml.jinja"
        text = environment.get_template(template).render(
            **asdict(self), context=self.context, name=self.name, use=self._pin_action
        )
        return re.sub(r"\n+(\n      - )", r"\1", text)

    def _pin_action(self, name: str) -> str:
        pins = ACTIONS if self.is_on_github_cloud else OLDER_ACTIONS
        return f"actions/{name}@{pins[name.partition('/')[0]]}"


def write_workflow(
    folder: Path, base: str | None, forge: ForgeKind | None, package: str | None, is_advisory: bool
) -> list[str]:
    """Write the workflow, and return what was done and what is left to do, line by line."""
    repository = Repository.open(folder)
    branch = repository.base(base).name.removeprefix("origin/")
    if package and strip_credentials(package) != package and "://git@" not in package:
        cause = "--package holds a user or a password, which the workflow's file would publish."
        remedy = "Leave it out, and set GATE_PACKAGE in CI as a secret, or a masked variable."
        raise UsageError("bad-remote", cause, remedy)
    prefix, origin = repository.prefix or "", repository.origin()
    server = _find_server(origin)
    kind = forge or _guess_forge(server)
    is_cloud = server in ("", GITHUB) or bool(ENTERPRISE_CLOUD.fullmatch(server))
    workflow = Workflow(
        forge=kind,
        branch=branch,
        project=prefix.rstrip("/") or ".",
        package=package or _find_own_source(),
        is_advisory=is_advisory,
        is_on_github_cloud=kind == "github" and is_cloud,
    )
    root = repository.path.joinpath(*[".."] * prefix.count("/")).resolve()
    lines = [f"{workflow.path}: {_create(root, workflow.path, workflow.render())}"]
    if kind == "gitlab":
        lines.append(_include_in_pipeline(root, workflow.path))
    return [*lines, "", *_list_next_steps(workflow)]


def _find_server(origin: str | None) -> str:
    try:
        return parse_address(origin).server if origin else ""
    except UsageError:
        return ""  # The origin is a folder.


def _guess_forge(server: str) -> ForgeKind:
    host = server.partition("://")[2].partition("/")[0]
    kinds: list[ForgeKind] = [
        kind for kind, address in list_named_forges() if host and f"//{host}/" in f"{address}/"
    ]
    words = re.split(r"\W", host.replace(".ghe.com", ".github"))
    kinds.extend(FORGE_BY_HOST[word] for word in words if word in FORGE_BY_HOST)
    if kinds:
        return kinds[0]
    cause = f"It is not known what kind of forge {server} is." if server else "No forge is known."
    raise UsageError("bad-remote", cause, "Pass --forge github, --forge gitlab or --forge gitea.")


def _find_own_source() -> str | None:
    """Return the address that this patchgate was installed from, if CI could reach it too."""
    recorded = json.loads(distribution("patchgate").read_text("direct_url.json") or "{}")
    url = recorded.get("url", "")
    if not url.startswith("https://"):
        return None
    if vcs := recorded.get("vcs_info"):
        return f"{vcs['vcs']}+{strip_credentials(url)}@{vcs['commit_id']}"
    return strip_credentials(url)


def _create(root: Path, path: str, text: str) -> str:
    file = root / path
    try:
        if not os.path.lexists(file):
            write_output(file, text, root)
            return "written"
        if file.read_bytes().split() == text.encode().split():
            return "up to date"
    except OSError as error:
        cause = f"{file} cannot be written ({error.strerror})."
        raise UsageError("report-unwritable", cause, "Make its folder writable.") from None
    return "kept as it is. To get a new one, delete it and run this again"


def _include_in_pipeline(root: Path, path: str) -> str:
    line = f"include: {path}"
    if not (root / GITLAB_ROOT_FILE).exists():
        outcome = _create(root, GITLAB_ROOT_FILE, f"{line}\n")
        return f"{GITLAB_ROOT_FILE}: {outcome}"
    if path.encode() in (root / GITLAB_ROOT_FILE).read_bytes():
        return f"{GITLAB_ROOT_FILE}: includes it"
    return f"{GITLAB_ROOT_FILE}: kept as it is. Add `{line}` to it"


def _list_next_steps(workflow: Workflow) -> list[str]:
    steps = [f"Commit that to {workflow.branch}."]
    if not workflow.package:
        steps.append(
            "Set the CI variable GATE_PACKAGE to where pip can get patchgate, "
            "such as git+https://HOST/OWNER/patchgate.git@COMMIT."
        )
    steps += STEPS_BY_FORGE[workflow.forge]
    if workflow.is_advisory:
        steps.append("When you are ready to rely on it, turn the advisory mode off in that file.")
    elif workflow.forge == "gitlab":
        steps.append('Turn on "Pipelines must succeed".')
    else:
        steps.append(f"Require the status `{workflow.context}` on {workflow.branch}.")
        steps.append("Require branches to be up to date, since a status outlasts its base.")
    return steps
