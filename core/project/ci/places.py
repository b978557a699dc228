"""The files that are protected in every project, because of where they lie."""

import re
from enum import Enum


class ProtectedPlace(Enum):
    """Each value completes the sentence "The file is edited, and ..."."""

    CI = "it defines CI jobs"
    CODE_OWNERS = "it says who must review changes"
    AGENT_HOOKS = "it sets a coding agent's hooks"


CI_AT_THE_ROOT = (
    r"\.(github|gitea|forgejo)/(workflows|actions)/.+",
    r"\.gitlab-ci\.ya?ml|\.gitlab-ci/.+|\.gitlab/ci/.+",
    r"\.(circleci|buildkite|woodpecker|semaphore|teamcity|tekton|builds|azure-pipelines)/.+",
    r"\.(travis|drone|woodpecker|cirrus|build|zuul|vsts-ci)\.ya?ml",
    r"\.(drone|cirrus)\.(star|jsonnet)|\.?zuul\.d/.+",
    r"(\.?appveyor|bitbucket-pipelines|buildkite|zuul)\.ya?ml",
)
# The service's own settings say where these lie, so any folder may hold them.
CI_IN_ANY_FOLDER = (
    r"jenkinsfile([._-][\w-]+)?(?<!\.md)(?<!\.py)|[^/]+\.jenkinsfile",
    r"(\.?azure-pipelines|cloudbuild|buildspec)[^/]*\.ya?ml",
)
CODE_OWNERS = r"((\.github|\.gitlab|\.gitea|\.forgejo|\.bitbucket|docs)/)?codeowners"
AGENT_HOOKS = (
    r"\.claude/settings(\.local)?\.json",
    r"\.codex/(hooks\.json|config\.toml)",
    r"\.gemini/settings\.json",
    r"\.(cursor|openhands)/hooks\.json",
    r"\.(github|claude|codex|gemini|cursor|openhands)/hooks/.+",
)
FOLDERS = (
    r"\.(github|gitea|forgejo|gitlab|gitlab-ci|bitbucket|circleci|buildkite|woodpecker|semaphore"
    r"|teamcity|tekton|builds|azure-pipelines|claude|codex|gemini|cursor|openhands)"
    r"(/(workflows|actions|hooks|ci))?"
)
SAMPLE_FOLDERS = r"tests?|testing|testdata|fixtures|examples?|docs?|templates?|vendor|\{\{[^/]*"


def _compile_any(*patterns: str) -> re.Pattern[str]:
    # On macOS and Windows, `.GitHub/` is the same folder as `.github/`.
    return re.compile("|".join(patterns), re.IGNORECASE | re.DOTALL)


AT_THE_ROOT = {
    ProtectedPlace.CI: _compile_any(*CI_AT_THE_ROOT),
    ProtectedPlace.CODE_OWNERS: _compile_any(CODE_OWNERS),
}
IN_ANY_FOLDER = {
    place: _compile_any(rf"((?!({SAMPLE_FOLDERS})/)[^/]+/)*({'|'.join(patterns)})")
    for place, patterns in (
        (ProtectedPlace.CI, CI_IN_ANY_FOLDER),
        (ProtectedPlace.AGENT_HOOKS, AGENT_HOOKS),
    )
}
HOLDS_PLACES = _compile_any(FOLDERS)


def find_place(path: str, prefix: str) -> ProtectedPlace | None:
    """`path` starts at the repository's root, and `prefix` leads from there to the project."""
    for place, pattern in (*AT_THE_ROOT.items(), *IN_ANY_FOLDER.items()):
        if pattern.fullmatch(path.removeprefix(prefix)):
            return place
    return None


def holds_places(folder: str, prefix: str) -> bool:
    return bool(HOLDS_PLACES.fullmatch(folder.removeprefix(prefix)))
