"""Work in a second process, for Python code that threads cannot run in parallel, such as importing and drawing."""

import gc
import multiprocessing
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing.connection import Connection
from typing import Any


@contextmanager
def started[Result](work: Callable[[], Result]) -> Iterator[Callable[[], Result]]:
    """Start `work`, and give a function that waits for its result or raises its error.

    The process is forked, so it imports nothing again. That is safe only on Linux and with no other thread running.
    Otherwise the work is done in this process, when its result is asked for.
    """
    if sys.platform != "linux" or threading.active_count() > 1:
        yield work
        return
    receiver, sender = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.get_context("fork").Process(target=_send_result, args=(work, receiver, sender))
    process.start()
    sender.close()
    try:
        yield partial(_receive_result, receiver)
    finally:
        process.terminate()
        receiver.close()
        process.join()


def _send_result(work: Callable[[], Any], receiver: Connection, sender: Connection) -> None:
    receiver.close()  # otherwise, sending to a parent that was killed would wait for ever
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C, and then ends this process
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # an orderly exit removes temporary folders
    gc.disable()  # the process does one job and ends, which frees everything
    outcome: tuple[Any, Exception | None]
    try:
        outcome = work(), None
    except Exception as error:
        error.add_note(traceback.format_exc())  # a traceback does not survive pickling
        outcome = None, error
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    with suppress(BrokenPipeError):  # the parent no longer waits
        sender.send(outcome)


def _receive_result(receiver: Connection) -> Any:
    try:
        result, error = receiver.recv()
    except EOFError:
        raise ChildProcessError("A process of the study was killed. The machine may be out of memory.") from None
    if error:
        raise error
    return result
