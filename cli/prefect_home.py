"""Checking that Prefect can write in its own folder. Its own errors name neither the folder nor the cause."""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from schemas.errors import RiverwqError

_LEAST_FREE_BYTES = 10_000_000  # for a new database and its log


def require_writable(home: Path) -> None:
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=home) as probe:
            probe.write(bytes(4096))  # a full quota shows only on writing
        disk = shutil.disk_usage(home)
        if disk.total and disk.free < _LEAST_FREE_BYTES:  # some network disks report no size
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        if (database := home / "prefect.db").exists() and not os.access(database, os.W_OK):
            raise OSError(errno.EACCES, f"{database.name} is write-protected")
    except OSError as error:
        raise RiverwqError(
            f"Prefect cannot write in its own folder, {home}: {error.strerror}. "
            "Free some space, mend the permissions, or name another folder with PREFECT_HOME."
        ) from None


@contextmanager
def explaining_failures(home: Path) -> Iterator[None]:
    """The disk may fill up after the start. Whatever fails then is told as that."""
    try:
        yield
    except Exception:
        require_writable(home)
        raise
