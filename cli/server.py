"""A Prefect server on loopback: a temporary one for a single run, or one with the dashboard."""

import os
import secrets
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from filelock import FileLock
from prefect.settings import get_current_settings, temporary_settings

from schemas.errors import RiverwqError

_START_SECONDS = 180  # without compiled bytecode, on a busy machine
_STOP_SECONDS = 15
# By default the recorder takes task runs one at a time, and a server that stops loses most of them.
# Prefect cuts the interval to whole seconds, and under one it spins on a core.
_RECORDER = {"BATCH_SIZE": "1000", "READ_BATCH_SIZE": "1000", "FLUSH_INTERVAL": "1"}
_TEMPORARY = {"PREFECT_UI_ENABLED": "0", "PREFECT__SERVER_EPHEMERAL": "1", "PREFECT__SERVER_FINAL": "1"}


def free_port(wanted: int = 0) -> int:
    try:
        with socket.create_server(("127.0.0.1", wanted)) as probe:
            return probe.getsockname()[1]
    except OSError as error:
        raise RiverwqError(f"Port {wanted} cannot be used ({error.strerror}). Choose another with --port.") from None


@contextmanager
def local_server(port: int | None = None) -> Iterator[Callable[[], None]]:
    """With a port it has the dashboard and the scheduler. It yields a wait, so that the caller can import meanwhile."""
    is_temporary, port = port is None, free_port(port or 0)
    origin = f"http://127.0.0.1:{port}"
    client: dict[Any, str] = {"PREFECT_API_URL": f"{origin}/api"}
    server = {f"PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_{name}": value for name, value in _RECORDER.items()}
    server |= {"PREFECT_SERVER_CORS_ALLOWED_ORIGINS": f"{origin},http://localhost:{port}", "PREFECT_UI_API_URL": "/api"}
    if is_temporary:  # nobody else has any business with it
        client["PREFECT_API_AUTH_STRING"] = server["PREFECT_SERVER_API_AUTH_STRING"] = f"riverwq:{secrets.token_hex()}"
        server |= _TEMPORARY

    home = get_current_settings().home
    starting = FileLock(home / "riverwq-start.lock")  # two servers must not migrate one database at once
    with ExitStack() as stack, tempfile.TemporaryFile() as log:
        stack.enter_context(starting)
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "cli.server_process", str(port)],
            env=os.environ | client | server,
            stdin=subprocess.PIPE,
            stdout=log if is_temporary else None,
            stderr=subprocess.STDOUT if is_temporary else None,
            start_new_session=True,  # Ctrl-C is for the run, which needs its server while it stops
        )
        stack.callback(_stop, process)
        stack.enter_context(temporary_settings(client))

        def wait() -> None:
            deadline = time.monotonic() + _START_SECONDS
            while process.poll() is None and time.monotonic() < deadline:
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):  # it listens once it is ready
                    starting.release()
                    return
                time.sleep(0.03)
            log.seek(0)
            raise RiverwqError(
                f"Prefect's server did not start. Its data is in {home}.\n{log.read()[-2000:].decode(errors='replace')}"
            )

        yield wait


def _stop(process: subprocess.Popen[bytes]) -> None:
    try:
        process.communicate(timeout=_STOP_SECONDS)  # closes its input
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
