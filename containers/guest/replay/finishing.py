"""Runs what a call only promises: a coroutine, an asynchronous generator or a context manager.

A witness's script may carry this file.
"""

from __future__ import annotations

import contextlib
import types
from collections.abc import Iterator
from typing import Any

UNFINISHED = (types.CoroutineType, types.AsyncGeneratorType, contextlib._GeneratorContextManager)
# Starting the event loop costs far more than most items do.
ITEMS_PER_LOOP_RUN = 50
_open_loops: list[Any] = []
"""The calls of a case share one event loop, since a lock belongs to the first that it meets."""


def finished(value: Any) -> Any:
    if not isinstance(value, UNFINISHED):
        return value
    if isinstance(value, types.AsyncGeneratorType):
        return _iterate(value)
    if isinstance(value, types.CoroutineType):
        return _get_event_loop().run_until_complete(value)
    with value as given:
        return given


def _get_event_loop() -> Any:
    import asyncio  # Slow to import, and most projects never need it.

    if not _open_loops:
        _open_loops.append(asyncio.new_event_loop())
    return _open_loops[0]


def close_event_loop() -> bool:
    """Cancel what the calls left running. Tell whether there was a loop to close."""
    if not _open_loops:
        return False
    import asyncio

    with contextlib.closing(_open_loops.pop()) as loop, contextlib.suppress(Exception, SystemExit):
        tasks = asyncio.all_tasks(loop)
        for task in tasks:
            task.cancel()
        if tasks:
            loop.run_until_complete(asyncio.gather(*tasks, return_exceptions=True))
        loop.run_until_complete(loop.shutdown_asyncgens())
    return True


def _iterate(generator: Any) -> Iterator[Any]:
    async def fetch(items: list[Any]) -> None:
        async for item in generator:
            items.append(item)
            if len(items) == ITEMS_PER_LOOP_RUN:
                break

    while True:
        items: list[Any] = []
        try:
            _get_event_loop().run_until_complete(fetch(items))
        except Exception:
            yield from items
            raise
        yield from items
        if len(items) < ITEMS_PER_LOOP_RUN:
            return
