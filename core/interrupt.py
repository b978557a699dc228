"""Tells every thread that the user has stopped the run."""

import threading

interrupted = threading.Event()


def stop_if_interrupted() -> None:
    if interrupted.is_set():
        raise KeyboardInterrupt
