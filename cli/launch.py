"""Running a flow from the command line, against the configured Prefect server or a temporary one."""

import gc
import importlib
import logging
import os
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any

from schemas.errors import RiverwqError, RunFailedError, UsageError
from schemas.text import printable

_RECORDING_SECONDS = 20

# Importing Prefect warns of this, with a line of its source. cli/prefect_home.py says it plainly, with the cause.
warnings.filterwarnings("ignore", "Failed to create the Prefect home directory")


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
        _wait_until_recorded(state)
    if not state.is_completed():
        raise error_of(state) or RunFailedError(state.message)


@contextmanager
def _server() -> Iterator[Callable[[], None]]:
    """Yield a function that returns once the server answers."""
    with quick_imports():
        from prefect.settings import get_current_settings, temporary_settings

        from cli.loopback import bypass_proxy
        from cli.password import client_password
        from cli.prefect_home import explaining_failures
        from cli.server import local_server

    settings = get_current_settings()
    if not settings.api.url:
        with local_server() as server:
            yield server.wait
        return
    bypass_proxy()
    password = client_password(settings)
    login: dict[Any, str] = {"PREFECT_API_AUTH_STRING": password} if password else {}
    with explaining_failures(settings.home), temporary_settings(login):
        yield _require_answer


def _require_answer() -> None:
    from httpx import HTTPError, HTTPStatusError
    from prefect import get_client
    from prefect.settings import get_current_settings

    from cli.password import password_file

    settings = get_current_settings()
    try:
        with get_client(sync_client=True) as client:
            client.hello()  # unlike the health check, it needs the password
    except HTTPError as error:
        if isinstance(error, HTTPStatusError) and error.response.status_code == HTTPStatus.UNAUTHORIZED:
            raise UsageError(
                f"Prefect's server at {settings.api.url} refused the password. Set PREFECT_API_AUTH_STRING to the "
                f"right one; `riverwq serve` keeps its own in {password_file(settings).name}, in its PREFECT_HOME."
            ) from None
        raise RiverwqError(
            f"Prefect's server at {settings.api.url} does not answer ({error}). Start it, or unset PREFECT_API_URL."
        ) from None


def _wait_until_recorded(state: Any) -> None:
    """Task runs reach the server as events, in order, and one that stops too soon never records them."""
    from prefect import get_client
    from prefect.client.schemas.filters import FlowRunFilter, TaskRunFilter
    from prefect.events.worker import EventsWorker
    from prefect.exceptions import PrefectException
    from prefect.logging.handlers import APILogWorker

    from tasks.finishing import LAST_TASK
    from tasks.run import error_of

    APILogWorker.drain_all()
    EventsWorker.drain_all()
    if not (state.is_completed() or state.is_failed()) or isinstance(error_of(state), PrefectException):
        return  # Prefect refused or stopped it, so the last task never came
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
