"""Running a flow from the command line, against the configured Prefect server or a temporary one."""

import gc
import importlib
import logging
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from schemas.errors import RiverwqError, RunFailedError
from schemas.text import printable

_RECORDING_SECONDS = 20


@contextmanager
def quick_imports() -> Iterator[None]:
    """Nothing that an import makes is garbage, and looking for it doubles the time that the large libraries take."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def launch(entrypoint: str, parameters: dict[str, Any], also_import: tuple[str, ...] = ()) -> None:
    # The terminal gets riverwq's own progress lines. Prefect's log still goes to its server.
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    module, name = entrypoint.split(":")
    with _server() as wait:
        with quick_imports():
            flow = getattr(importlib.import_module(module), name)
            for other in also_import:
                importlib.import_module(other)
        from tasks.run import error_of

        _show_progress()
        wait()
        state = flow(**parameters, return_state=True)
        if not isinstance(error_of(state), UsageError):  # it ran no task
            _wait_until_recorded(state)
    if not state.is_completed():
        raise error_of(state) or RunFailedError(state.message)


@contextmanager
def _server() -> Iterator[Any]:
    with quick_imports():
        from prefect.settings import get_current_settings

        from cli.server import local_server

    if url := get_current_settings().api.url:
        yield lambda: _require_answer(url)
    else:
        with local_server() as wait:
            yield wait


def _require_answer(url: str) -> None:
    from prefect import get_client

    with get_client(sync_client=True) as client:
        if error := client.api_healthcheck():
            raise RiverwqError(
                f"Prefect's server at {url} does not answer ({error}). Start it, or unset PREFECT_API_URL."
            )


def _wait_until_recorded(state: Any) -> None:
    """Task runs reach the server as events, in order, and one that stops too soon never records them."""
    from prefect import get_client
    from prefect.client.schemas.filters import FlowRunFilter, TaskRunFilter
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    from tasks.finishing import LAST_TASK

    APILogWorker.drain_all()
    EventsWorker.drain_all()
    of_run = FlowRunFilter.model_validate({"id": {"any_": [state.state_details.flow_run_id]}})
    last = TaskRunFilter.model_validate(
        {"name": {"any_": [LAST_TASK]}, "state": {"type": {"any_": ["COMPLETED", "FAILED"]}}}
    )
    deadline = time.monotonic() + _RECORDING_SECONDS
    with get_client(sync_client=True) as client:
        while not client.read_task_runs(flow_run_filter=of_run, task_run_filter=last) and time.monotonic() < deadline:
            time.sleep(0.05)


class _Printable(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(record.getMessage())


def _show_progress() -> None:
    from tasks.run import PROGRESS

    handler = logging.StreamHandler()
    handler.setFormatter(_Printable())
    handler.addFilter(lambda record: record.levelno < logging.ERROR)  # errors are told once, at the end
    logger = logging.getLogger(PROGRESS)
    logger.handlers, logger.propagate = [handler], False
    logger.setLevel(logging.INFO)
