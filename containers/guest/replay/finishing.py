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


def finished(value: Any) -> Any:
    if not isinstance(value, UNFINISHED):
        return value
    if isinstance(value, types.AsyncGeneratorType):
        return _iterate(value)
    if isinstance(value, types.CoroutineType):
        import asyncio  # Slow to import, and most projects never need it.

        return asyncio.run(value)
    with value as given:
        return given


def _iterate(generator: Any) -> Iterator[Any]:
    import asyncio

    async def fetch(items: list[Any]) -> None:
        async for item in generator:
            items.append(item)
            if len(items) == ITEMS_PER_LOOP_RUN:
                break

    with contextlib.closing(asyncio.new_event_loop()) as loop:
        while True:
            items: list[Any] = []
            try:
                loop.run_until_complete(fetch(items))
            except Exception:
                yield from items
                raise
            yield from items
            if len(items) < ITEMS_PER_LOOP_RUN:
                return
