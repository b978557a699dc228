"""Work on the baseline that every candidate will need, done while something else is starting."""

import threading
from contextlib import suppress

from patchgate.tasks.analysis.testrun import base_suite
from patchgate.tasks.baseline.freeze import freeze
from patchgate.tasks.context.opening import open_base_context
from patchgate.tasks.gates import GATES
from patchgate.tasks.submit.job import JobRef


def give_head_start(job: JobRef) -> threading.Thread:
    thread = threading.Thread(target=_prepare, args=[job], name="head-start", daemon=True)
    thread.start()
    return thread


def _prepare(ref: JobRef) -> None:
    job = ref.load()
    # A failure is not stored, so the stage that needs this work meets it again and reports it.
    with suppress(Exception, KeyboardInterrupt):
        frozen = freeze(ref)
        only = job.options.only
        if not only or any(gate.needs_build and gate.name in only for gate in GATES):
            with open_base_context(ref, frozen) as context:
                base_suite(context)
