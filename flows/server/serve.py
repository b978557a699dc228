"""The process of a private server: python -m patchgate.flows.server.serve SOCKET_DESCRIPTOR

It serves Prefect's API without Prefect's background services, which cost CPU time, would fire
the schedules that belong to `patchgate up`, and drop the task runs that are queued at exit. The
one service that a flow needs, recording task runs, is done here by `TaskRunRecorder`.
"""

import asyncio
import gc
import os
import socket
import sys
import threading
from contextlib import suppress
from pathlib import Path

import uvicorn
from prefect.server.api.server import create_app
from prefect.server.events.schemas.events import Event
from prefect.server.services.task_run_recorder import record_bulk_task_run_events
from prefect.server.utilities.subscriptions import accept_prefect_socket
from sqlalchemy.exc import OperationalError
from starlette.routing import WebSocketRoute
from starlette.websockets import WebSocket

from patchgate.flows.server.database import migrate_database

SECONDS_BETWEEN_WRITES = 5
MAX_EVENTS_PER_WRITE = 200


class TaskRunRecorder:
    """Prefect's client reports each change in a task run's state as an event, on a websocket."""

    def __init__(self) -> None:
        self._unwritten: list[Event] = []

    async def receive(self, websocket: WebSocket) -> None:
        if not await accept_prefect_socket(websocket):
            return
        async for text in websocket.iter_text():
            event = Event.model_validate_json(text)
            if event.event.startswith("prefect.task-run"):
                self._unwritten.append(event)

    async def write(self) -> None:
        while events := self._unwritten[:MAX_EVENTS_PER_WRITE]:
            await record_bulk_task_run_events([event.receive() for event in events])
            del self._unwritten[: len(events)]


async def serve(listener: socket.socket) -> None:
    recorder = TaskRunRecorder()
    app = create_app(ephemeral=True)
    app.routes.insert(0, WebSocketRoute("/api/events/in", recorder.receive))
    # It is the app's lifespan that would start the background services.
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning", lifespan="off"))
    threading.Thread(target=_stop_with_parent, args=[server], daemon=True).start()
    serving = asyncio.create_task(server.serve([listener]))
    while not serving.done():
        await asyncio.wait([serving], timeout=SECONDS_BETWEEN_WRITES)
        # If another command keeps the database locked, the events wait for the next write.
        with suppress(OperationalError):
            await recorder.write()
    await recorder.write()
    serving.result()


def _stop_with_parent(server: uvicorn.Server) -> None:
    """The parent holds our standard input open, so it closes even if the parent is killed."""
    while os.read(sys.stdin.fileno(), 1):
        pass
    server.should_exit = True


def main() -> None:
    # Building the app makes many long-lived objects, and collecting among them delays the start.
    gc.set_threshold(50_000)
    migrate_database(Path(os.environ["PREFECT_HOME"]))
    asyncio.run(serve(socket.socket(fileno=int(sys.argv[1]))))
    # Everything is committed, and the command is waiting. Unloading Prefect takes a second.
    os._exit(0)


if __name__ == "__main__":
    main()
