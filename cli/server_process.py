"""Prefect's server as a child process, which stops when its parent does, even after `kill -9`."""

import gc
import os
import sys
import threading
from types import FrameType

import uvicorn

from cli.same_origin import SameOriginOnly


class _Server(uvicorn.Server):
    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Ignore signals. systemd sends SIGTERM to every process, and a run needs its server while it stops."""


def main() -> None:
    gc.disable()  # nothing that an import makes is garbage, and looking for it doubles the time to start
    from prefect.server.api.server import create_app

    app = SameOriginOnly(create_app())
    config = uvicorn.Config(
        app, host="127.0.0.1", port=int(sys.argv[1]), log_level="error", timeout_graceful_shutdown=2
    )
    server = _Server(config)
    gc.freeze()
    gc.enable()

    def stop_with_parent() -> None:
        sys.stdin.buffer.read()  # ends when the parent's end of the pipe closes
        server.should_exit = True

    threading.Thread(target=stop_with_parent, daemon=True).start()
    server.run()
    os._exit(0)  # the server has shut down, and tearing down its modules would take a second more


if __name__ == "__main__":
    main()
