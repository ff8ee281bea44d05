"""A Prefect server on loopback: a temporary one for a single run, or one with the dashboard."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from filelock import BaseFileLock, FileLock
from prefect.settings import get_current_settings, temporary_settings

from cli.loopback import bypass_proxy
from cli.password import new_password, server_password
from cli.prefect_home import explaining_failures, require_writable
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


@dataclass(frozen=True)
class Server:
    """A server that has been started, and may not answer yet."""

    port: int
    password: str = field(repr=False)
    home: Path
    process: subprocess.Popen[bytes]
    starting: BaseFileLock
    log: IO[bytes]

    @property
    def origin(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def wait(self) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):  # it listens once it is ready
                self.starting.release()
                return
            time.sleep(0.03)
        self.log.seek(0)
        last_words = self.log.read()[-2000:].decode(errors="replace")
        raise RiverwqError(f"Prefect's server did not start. Its data is in {self.home}.\n{last_words}")

    def require_working(self) -> None:
        require_writable(self.home)
        if self.process.poll() is not None:
            raise RiverwqError("Prefect's server has stopped. Start `riverwq serve` again.")


@contextmanager
def local_server(port: int | None = None) -> Iterator[Server]:
    """With a port it has the dashboard and the scheduler. It yields at once, so the caller can import meanwhile."""
    settings = get_current_settings()
    is_temporary, port = port is None, free_port(port or 0)
    require_writable(settings.home)
    bypass_proxy()
    with explaining_failures(settings.home), ExitStack() as stack, tempfile.TemporaryFile() as log:
        # Two servers must not migrate one database at once, nor make one password file.
        starting = stack.enter_context(FileLock(settings.home / "riverwq-start.lock"))
        password = new_password() if is_temporary else server_password(settings)
        client: dict[Any, str] = {
            "PREFECT_API_URL": f"http://127.0.0.1:{port}/api",
            "PREFECT_API_AUTH_STRING": password,
        }
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "cli.server_process", str(port)],
            # Other users can read a process's arguments, but not its environment.
            env=os.environ | client | _server_settings(port, password) | (_TEMPORARY if is_temporary else {}),
            stdin=subprocess.PIPE,
            stdout=log if is_temporary else None,
            stderr=subprocess.STDOUT if is_temporary else None,
            start_new_session=True,  # Ctrl-C is for the run, which needs its server while it stops
        )
        stack.callback(_stop, process)
        stack.enter_context(temporary_settings(client))
        yield Server(port, password, settings.home, process, starting, log)


def _server_settings(port: int, password: str) -> dict[str, str]:
    return {
        "PREFECT_SERVER_API_AUTH_STRING": password,
        "PREFECT_SERVER_CORS_ALLOWED_ORIGINS": f"http://127.0.0.1:{port}",
        "PREFECT_UI_API_URL": "/api",
        **{f"PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_{name}": value for name, value in _RECORDER.items()},
    }


def _stop(process: subprocess.Popen[bytes]) -> None:
    try:
        process.communicate(timeout=_STOP_SECONDS)  # closes its input
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
