"""Works out what a script must set up before its calls, in order to see a given difference."""

from dataclasses import dataclass, field

from patchgate.tasks.analysis.inputs.recipes import holds_a_file
from patchgate.tasks.analysis.replay.results import Outcome
from patchgate.tasks.gates.differential.comparing.judge import Difference
from patchgate.tasks.gates.differential.comparing.places import Channel

HANG_SECONDS = 5
SYSTEM_EXIT, HARD_EXIT = "SystemExit(", "os._exit("
USE_SCRATCH_FOLDER = """\
scratch = tempfile.tempdir = tempfile.mkdtemp()
os.chdir(scratch)
os.umask(0o022)"""
LEFT_BEHIND = (Channel.FILES, Channel.MODES, Channel.PROCESS)


@dataclass
class Preparation:
    modules: list[str] = field(default_factory=list)
    """The guest modules whose source the script carries."""
    before_imports: list[str] = field(default_factory=list)
    """Lines that must run first, since the project may keep what it finds as it is imported."""
    after_imports: list[str] = field(default_factory=list)


def prepare_script(
    difference: Difference,
    packages: set[str],
    *,
    awaits: bool,
    fixes_conditions: bool,
    encodes: bool,
) -> Preparation:
    needs = Preparation()
    modules, before, after = needs.modules, needs.before_imports, needs.after_imports
    channel, names = difference.place.channel, sorted(packages)
    if awaits:
        modules.append("replay/finishing")
    if fixes_conditions or channel is Channel.SLEPT:
        modules.append("replay/conditions")
        before.append("fixed_conditions = FixedConditions()\nfixed_conditions.start_step(0)")
    if encodes:
        modules.append("replay/encoding")
        before.append(f"encoder = Encoder({names})\nencoder.limits = IN_FULL")
    if has_exit(difference):
        modules.append("replay/raised")
    if has_exit(difference, ways=(HARD_EXIT,)):
        after.append("import os\nos._exit = end_process")
    if channel is Channel.ABILITIES:
        modules.append("replay/abilities")
    if channel is Channel.WARNINGS:
        modules.append("replay/warned")
        before.append(f"show_every_warning()\nwarned = Warned({names})")
        if _is_module_import(difference):
            before.append("warned.listen(to_imports=True)")
    if channel is Channel.SECRET:
        modules += ["replay/logged", "replay/warned"]
        before.append(f"show_every_warning()\nplant_secret()\nlogged = Logged({names})")
    if channel is Channel.ENDS:
        before.append("import faulthandler")
        before.append(f"faulthandler.dump_traceback_later({HANG_SECONDS}, exit=True)")
    if channel in LEFT_BEHIND:
        modules.append("replay/written")
    if makes_input_files := holds_a_file(difference.case):
        modules.append("replay/input_files")
    if channel in (Channel.ATTEMPTS, *LEFT_BEHIND) or makes_input_files:
        before.append("import os, tempfile")
        after.append(USE_SCRATCH_FOLDER)
    if channel is Channel.PROCESS:
        after.append("settings = ProcessSettings()")
    if any(outcome.attempts for outcome in _list_outcomes(difference)):
        modules.append("replay/guard")
        after.append("import os\nguard = Guard(os.getcwd())")
    return needs


def has_exit(difference: Difference, ways: tuple[str, ...] = (SYSTEM_EXIT, HARD_EXIT)) -> bool:
    """Tell whether a call asks to end the process, on either side."""
    return any((outcome.raises or "").startswith(ways) for outcome in _list_outcomes(difference))


def _list_outcomes(difference: Difference) -> list[Outcome]:
    """Return both sides' outcomes, for as many steps as the base took."""
    return [*difference.was.steps, *difference.now.steps[: len(difference.was.steps)]]


def _is_module_import(difference: Difference) -> bool:
    last = difference.calls_so_far[-1]
    return last.style == "get" and last.callee.kind == "name" and last.callee.value.endswith(":")
