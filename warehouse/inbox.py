"""The files that wait to be read. They are never altered."""

import hashlib
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from schemas.limits import MAX_FILE_BYTES
from warehouse.files import sha256
from warehouse.workspace import Workspace

SETTLE_SECONDS = 2.0


@dataclass(frozen=True)
class Arrival:
    """A delivery's bytes, wherever they lie."""

    path: Path
    delivery_id: str
    name: str
    source: str | None
    was_named: bool = False


@dataclass
class Found:
    arrivals: list[Arrival] = field(default_factory=list)  # by modification time, then name
    unfinished: list[str] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)


def find_files(
    workspace: Workspace, named: Iterable[Path], source: str | None, is_clutter: Callable[[str], bool]
) -> Found:
    """A folder of the inbox names its files' source. `source` is of the files named, or else of the loose ones."""
    named = [path.resolve() for path in named]
    waiting: dict[Path, tuple[str, str | None]] = {path: (path.name, source) for path in named}
    for path in workspace.inbox.rglob("*"):
        parts = path.relative_to(workspace.inbox).parts
        if path.is_file() and not any(map(is_clutter, parts)):
            folder = parts[0] if len(parts) > 1 else None
            is_meant = path.resolve() in named if named else folder is None
            waiting[path.resolve()] = (path.name, (source or folder) if is_meant else folder)

    stamps = {path: _stamp(path) for path in waiting}
    newest = max((modified for modified, _ in stamps.values() if modified <= time.time() + SETTLE_SECONDS), default=0)
    time.sleep(min(max(newest + SETTLE_SECONDS - time.time(), 0), SETTLE_SECONDS))

    found = Found()
    for path in sorted(waiting, key=lambda path: (stamps[path][0], waiting[path][0], path)):
        name, its_source = waiting[path]
        try:
            delivery_id = identify(path)
        except OSError as error:
            found.unreadable.append(f"{name} could not be opened: {error.strerror}")
            continue
        if _stamp(path) == stamps[path]:
            found.arrivals.append(Arrival(path, delivery_id, name, its_source, path in named))
        else:
            found.unfinished.append(name)
    return found


def identify(path: Path) -> str:
    """A file is known by its content, or if it is too large to read, by its name and size."""
    size = path.stat().st_size
    return sha256(path) if size <= MAX_FILE_BYTES else hashlib.sha256(f"{path.name!r} {size}".encode()).hexdigest()


def _stamp(path: Path) -> tuple[float, int]:
    try:
        status = path.stat()
    except OSError:
        return 0, 0
    return status.st_mtime, status.st_size
