"""A model that answers each task with a diff."""

from typing import Literal

from patchgate.core.errors import UsageError
from patchgate.core.patch.diff import read_patch
from patchgate.tasks.generate.context import format_files_for_prompt
from patchgate.tasks.generate.interface import (
    CandidateOrder,
    Draft,
    GeneratorContext,
    RepairRequest,
)
from patchgate.tasks.generate.task_list import Author
from patchgate.tasks.services.chat import ask, require_endpoint

INSTRUCTIONS = (
    "You change a software project. Do the task with the smallest correct edit, and keep all other "
    "behaviour as it is. Answer with one unified diff in a ```diff block, with a/ and b/ before "
    "paths from the project's root, and three lines of context copied exactly."
)
AGAIN = "Answer with a whole new diff against the original files, not against your earlier one."


class ChatModel(Author):
    source: Literal["model"] = "model"
    name: str
    context: int = 60_000
    max_tokens: int | None = None
    seconds: float = 1800

    def orders(self) -> list[CandidateOrder]:
        require_endpoint()
        return self._orders_for(self.name)

    def draft(
        self, order: CandidateOrder, context: GeneratorContext, feedback: RepairRequest | None
    ) -> Draft:
        files = format_files_for_prompt(context.visible, order.subject, order.files, self.context)
        turns = [("system", INSTRUCTIONS), ("user", f"{files}\n\nTask: {order.subject}")]
        if feedback:
            turns += [("assistant", feedback.log), ("user", f"{feedback.findings}\n\n{AGAIN}")]
        limit = {"max_completion_tokens": self.max_tokens} if self.max_tokens else {}
        messages = [{"role": role, "content": text} for role, text in turns]
        reply = ask(self.name, messages, self.seconds, **limit)
        data = f"{reply.text}\n".encode("utf-8", "replace")
        try:
            outcome = reply.flaw or read_patch(order.name, data, context.base, always_repair=True)
        except UsageError as error:
            outcome = UsageError(error.slug, error.cause, "Read it: `patchgate show RUN --log`.")
        return Draft(outcome, reply.text, reply.input_tokens, reply.output_tokens)
