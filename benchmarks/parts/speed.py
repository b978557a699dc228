"""Time against the yardstick, compared calls a second, and growth. Never run in parallel."""

from .. import scaling, yardstick
from ..journal import Journal
from ..options import Options


def measure(options: Options) -> str:
    journal = Journal(options.out, "speed")
    steps = (yardstick.warm, yardstick.cold, scaling.throughput, scaling.growth)
    return "".join(step(options, journal) for step in steps)
