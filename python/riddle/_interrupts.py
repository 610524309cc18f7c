"""Makes the library's long calls interruptible, by running them on another thread.

Only the main thread runs signal handlers, and it cannot while it is inside the library.
"""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from threading import Thread

Result = TypeVar("Result")

# The threads whose caller was interrupted, and which may still hold the lock of a list.
_abandoned_threads: "set[Thread]" = set()


def call_interruptibly(function: Callable[..., Result], *arguments: object) -> Result:
    """Return function(*arguments). If a signal handler raises, the call continues unobserved."""
    import threading  # Most short programs never get here.

    if threading.current_thread() is not threading.main_thread():
        return function(*arguments)
    outcome: dict[str, Any] = {}
    finished = threading.Event()

    def run_function() -> None:
        try:
            outcome["result"] = function(*arguments)
        except BaseException as exception:
            outcome["exception"] = exception
        finished.set()

    thread = threading.Thread(target=run_function, name="riddle", daemon=True)
    try:
        thread.start()
    except RuntimeError:  # The process is at its limit of threads, or is exiting.
        return function(*arguments)
    try:
        # In Python 3.11, an interrupted join marks the thread as stopped.
        finished.wait()
    except BaseException:
        _abandoned_threads.add(thread)
        raise
    thread.join()
    if "exception" in outcome:
        raise outcome.pop("exception")
    result: Result = outcome["result"]
    return result


def _join_abandoned_threads() -> None:
    while _abandoned_threads:
        _abandoned_threads.pop().join()


os.register_at_fork(before=_join_abandoned_threads)
