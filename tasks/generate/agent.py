"""A command-line coding agent, run on a scratch checkout in a sandbox of its own."""

import os
import re
from contextlib import closing
from pathlib import PurePosixPath
from typing import Literal

from patchgate.containers.projects import encode_file, send_tree
from patchgate.containers.protocol.agent import MAX_LOG_BYTES, ApplyEdits, RunAgent
from patchgate.containers.protocol.values import ProcessResult
from patchgate.containers.protocol.workspace import PrepareWorkspace
from patchgate.containers.sandbox import Guest
from patchgate.core.errors import CannotJudge, PatchgateError, UsageError
from patchgate.core.patch.diff import patch_from_changes
from patchgate.core.patch.model import Patch
from patchgate.core.patch.tree import Changes
from patchgate.core.project.layout import Layout
from patchgate.core.redaction import Secrets, find_credential_in_command
from patchgate.core.text import clip
from patchgate.tasks.generate.edits import read_edits
from patchgate.tasks.generate.interface import (
    CandidateOrder,
    Draft,
    GeneratorContext,
    RepairRequest,
)
from patchgate.tasks.generate.task_list import Author

SECONDS_TO_REPORT = 60


class Agent(Author):
    source: Literal["agent"] = "agent"
    words: list[str]
    variables: list[str] = []
    """Names only. Their values are read where the agent starts, and never stored."""
    requirements: list[str] = []
    image: str | None = None
    network: str = "bridge"
    seconds: float = 1800

    def orders(self) -> list[CandidateOrder]:
        command = " ".join(self.words)
        name = Secrets(self._read_variables()).named_in(command)
        if credential := f"the value of {name}" if name else find_credential_in_command(command):
            raise UsageError(
                "bad-agent",
                f"The agent's command holds {credential}, and commands are stored.",
                "Pass its variable with --agent-env. If the command needs it, use `sh -c` in "
                "single quotes.",
            )
        return self._orders_for(PurePosixPath(self.words[0]).name)

    def draft(
        self, order: CandidateOrder, context: GeneratorContext, feedback: RepairRequest | None
    ) -> Draft:
        values = self._read_variables()
        secrets = Secrets(values)
        task = f"{order.subject}\n\n{feedback.findings}" if feedback else order.subject
        with closing(self._start(context, feedback.patch.changes if feedback else {})) as guest:
            request = RunAgent(
                words=self.words,
                task=task.replace("\0", ""),
                variables=values,
                seconds=self.seconds,
            )
            result = guest.call(request, timeout=self.seconds + SECONDS_TO_REPORT)
            log = secrets.hide(_drop_cut_line(result["output"]))
            try:
                self._require_success(result, log)
                return Draft(
                    _make_patch(order, read_edits(guest, context.visible), context, secrets), log
                )
            except PatchgateError as error:
                return Draft(type(error)(error.slug, secrets.hide(error.cause), error.remedy), log)

    def _read_variables(self) -> dict[str, str]:
        for name in self.variables:
            # Not echoed, since whoever wrote NAME=VALUE may have put a key there.
            if not re.fullmatch(r"[A-Za-z_]\w*", name):
                cause = "--agent-env takes a variable's name, not its value."
                raise UsageError("bad-agent", cause, "Export the variable, and pass its name.")
            if name not in os.environ:
                cause = f"--agent-env names {name}, which is not set."
                raise UsageError("bad-agent", cause, "Export it, or leave it out.")
        return {name: os.environ[name] for name in self.variables}

    def _start(self, context: GeneratorContext, earlier: Changes) -> Guest:
        sandbox, environment = context.sandbox(self.image)
        environment = sandbox.with_tools(environment, self.requirements)
        roots = Layout(context.base, context.settings.environment.import_roots).import_roots
        output = context.build().output
        guest = sandbox.start(environment, context.settings.limits, self.network)
        try:
            send_tree(guest, context.visible)
            guest.call(PrepareWorkspace(import_roots=roots, build_output=output))
            edits = {path: encode_file(file) if file else None for path, file in earlier.items()}
            guest.call(ApplyEdits(edits=edits), timeout=360)
        except BaseException:
            guest.close()
            raise
        return guest

    def _require_success(self, result: ProcessResult, log: str) -> None:
        if result["timed_out"]:
            cause = f"The agent was still at work after {self.seconds:g} s."
            raise CannotJudge("agent-timed-out", cause, "Raise --agent-timeout, or split the task.")
        if result["exit"]:
            said = clip("".join(log.strip().splitlines()[-1:]), 300)
            raise CannotJudge(
                "agent-failed",
                f"The agent ended with status {result['exit']}: {said or 'no output'}",
                "Install it with --agent-with, or name an --agent-image that has it."
                if result["exit"] == 127
                else "Read its output with `patchgate show RUN --log`.",
            )


def _drop_cut_line(output: str) -> str:
    """Drop a first line that was cut, since nothing would hide half of a key in it."""
    return output.partition("\n")[2] if len(output.encode()) >= MAX_LOG_BYTES else output


def _make_patch(
    order: CandidateOrder, edits: Changes, context: GeneratorContext, secrets: Secrets
) -> Patch:
    changes = {path: file for path, file in edits.items() if file != context.base.get(path)}
    if not changes:
        remedy = "Read its output with `patchgate show RUN --log`."
        raise CannotJudge("agent-changed-nothing", "The agent edited no file.", remedy)
    if name := secrets.added_by(changes, context.base):
        cause = f"The agent wrote the value of {name} into its patch, which was discarded."
        raise CannotJudge("secret-in-patch", cause, "If that is a key, replace it.")
    return patch_from_changes(order.name, changes, context.base)
