"""From the operator's options to one generator, and the base that it works on."""

import shlex
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from pydantic import Field

from patchgate.containers.choose import check_requirements
from patchgate.core.errors import UsageError
from patchgate.core.models.base import Model
from patchgate.core.repository import Repository
from patchgate.tasks.generate.agent import Agent
from patchgate.tasks.generate.branches import Branches
from patchgate.tasks.generate.candidates import Inputs, make_inputs, read_patch_file
from patchgate.tasks.generate.folder import Folder, list_patch_files
from patchgate.tasks.generate.model import ChatModel
from patchgate.tasks.generate.predictions import Predictions

AnyGenerator = Annotated[
    Folder | Branches | Predictions | Agent | ChatModel, Field(discriminator="source")
]
CHOICES = "--patches, --branches, --predictions, or --tasks with --agent or --model"
REQUIRED_OPTION = {
    **dict.fromkeys(("agent", "model", "attempts", "repair", "agent_timeout"), "tasks"),
    **dict.fromkeys(("agent_env", "agent_with", "agent_image", "agent_network"), "agent"),
    **dict.fromkeys(("model_context", "model_max_tokens"), "model"),
}
# With these an agent could read the baseline, or write its own verdict.
SERVICE_KEYS = ("PREFECT_API_KEY", "PREFECT_API_AUTH_STRING")
STORE_KEYS = ("AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_CONTAINER_AUTHORIZATION_TOKEN")


class Sources(Model):
    """The options of `batch` that say where candidates come from."""

    patches: Path | None = None
    branches: str | None = None
    predictions: Path | None = None
    tasks: Path | None = None
    agent: str | None = None
    model: str | None = None
    attempts: int = Field(default=1, ge=1)
    repair: int = Field(default=0, ge=0)
    agent_env: list[str] = []
    agent_with: list[str] = []
    agent_image: str | None = None
    agent_network: str = "bridge"
    agent_timeout: float = Field(default=1800, gt=0)
    model_context: int = Field(default=60_000, ge=1)
    model_max_tokens: int | None = Field(default=None, ge=1)

    def check(self, store_url: str) -> None:
        given = self.model_dump(exclude_defaults=True)
        for name, needed in REQUIRED_OPTION.items():
            if name in given and needed not in given:
                raise _bad_source_error(
                    f"{_format_flag(name)} has no effect without {_format_flag(needed)}."
                )
        kinds = ("patches", "branches", "predictions", "agent", "model")
        named = [_format_flag(name) for name in kinds if name in given]
        if len(named) != 1 or ("tasks" in given and not (self.agent or self.model)):
            how = (
                f"{' and '.join(named)} each name"
                if named[1:]
                else "No option, or half of one, names"
            )
            raise _bad_source_error(f"{how} the candidates.")
        check_requirements(self.agent_with)
        guarded = SERVICE_KEYS + STORE_KEYS if store_url.startswith("s3://") else SERVICE_KEYS
        if key := next((name for name in self.agent_env if name in guarded), None):
            raise UsageError(
                "bad-agent",
                f"With {key}, the agent could reach the store or the Prefect server.",
                "Pass it keys of its own under other names, and rename them in its command.",
            )

    def open(
        self, repo: Path, base: str | None, operator_files: Collection[Path] = ()
    ) -> tuple[Inputs, AnyGenerator]:
        repository = Repository.open(repo)
        own = [*operator_files, self.predictions, self.tasks]
        own += list_patch_files(self.patches) if self.patches else []
        left_out = {path.resolve() for path in own if path}
        tip = repository.base_for_patch_files(base, left_out, self._read_supplied_patches())
        inputs = make_inputs(repository, tip, tip, [])
        return inputs, self._make_generator(inputs)

    def _read_supplied_patches(self) -> Iterator[bytes]:
        if self.predictions:
            yield from Predictions(path=str(self.predictions.resolve())).list_patches()
        for path in list_patch_files(self.patches) if self.patches else ():
            with suppress(UsageError):  # One unreadable candidate must not end the batch.
                yield read_patch_file(path)

    def _make_generator(self, inputs: Inputs) -> AnyGenerator:
        if self.patches:
            return Folder(path=str(self.patches.resolve()), subfolder=inputs.prefix)
        if self.predictions:
            return Predictions(path=str(self.predictions.resolve()), subfolder=inputs.prefix)
        if self.tasks is None:
            return Branches(
                repository=str(inputs.repository),
                base_name=inputs.base_name,
                base_commit=inputs.base_commit,
                glob=self.branches or "",
            )
        author = self.model_dump(include={"attempts", "repair"})
        author |= {"tasks": str(self.tasks.resolve()), "seconds": self.agent_timeout}
        if self.model:
            return ChatModel(
                name=self.model,
                context=self.model_context,
                max_tokens=self.model_max_tokens,
                **author,
            )
        return Agent(
            words=_split_command(self.agent or ""),
            variables=self.agent_env,
            requirements=self.agent_with,
            image=self.agent_image,
            network=self.agent_network,
            **author,
        )


def _split_command(command: str) -> list[str]:
    try:
        if words := shlex.split(command):
            return words
        cause = "it is empty"
    except ValueError as error:
        cause = str(error).lower()
    raise UsageError(
        "bad-agent",
        f"--agent is not a command: {cause}.",
        "Quote it as a whole, as in --agent 'mini --yolo --task {task}'.",
    )


def _format_flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _bad_source_error(cause: str) -> UsageError:
    return UsageError("bad-source", cause, f"Give one of {CHOICES}.")
