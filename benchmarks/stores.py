"""Stores for timed runs, which must neither reuse evidence nor delete anyone's."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from .options import Options


@contextmanager
def new_store(options: Options) -> Iterator[Options]:
    with tempfile.TemporaryDirectory() as scratch:
        yield replace(options, store=str(Path(scratch, "store")))


def forget_evidence(options: Options) -> None:
    shutil.rmtree(Path(options.store, "evidence"), ignore_errors=True)
