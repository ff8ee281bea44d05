"""The files that wait to be read. They are never altered."""

import hashlib
import os
import time
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from schemas.input_limits import MAX_FILE_BYTES
from schemas.records import Arrival
from schemas.text import printable
from warehouse.files import sha256
from warehouse.workspace import Workspace

SETTLE_SECONDS = 2.0


@dataclass(frozen=True)
class Found:
    arrivals: tuple[Arrival, ...]  # by modification time, then name
    unfinished: tuple[str, ...]
    problems: tuple[str, ...]  # with the inbox's folders and links


def find_files(
    workspace: Workspace,
    named: Iterable[Path],
    source: str | None,
    is_clutter: Callable[[str], bool],
    known: Container[str],
) -> Found:
    """A folder of the inbox names its files' source. `source` is of the files named, or else of the loose ones."""
    named_paths = [path.resolve() for path in named]
    waiting: dict[Path, tuple[str, str | None]] = {path: (path.name, source) for path in named_paths}
    problems: list[str] = []
    has_inbox = os.path.lexists(workspace.inbox)  # a dangling link counts
    resolved = cache(Path.resolve)  # of folders, which many files share
    for path in _walk(workspace.inbox, is_clutter, problems, frozenset()) if has_inbox else ():
        parts = path.parts[len(workspace.inbox.parts) :]
        real = Path(os.path.realpath(path)) if path.is_symlink() else resolved(path.parent) / path.name
        folder = printable(parts[0]) if len(parts) > 1 else None
        is_meant = real in named_paths if named_paths else folder is None
        waiting[real] = (path.name, (source or folder) if is_meant else folder)

    stamps = {path: _stamp(path) for path in waiting}
    order = sorted(waiting, key=lambda path: (stamps[path][0], waiting[path][0], path))
    arrivals = [_arrival(path, *waiting[path], path in named_paths, stamps[path][0]) for path in order]
    new = [one for one in arrivals if one.delivery_id not in known and not one.fault]
    if any(_may_be_growing(one.path, stamps[one.path][0]) for one in new):
        time.sleep(SETTLE_SECONDS)
    growing = {one.path for one in new if _stamp(one.path) != stamps[one.path]}
    return Found(
        tuple(one for one in arrivals if one.path not in growing),
        tuple(one.name for one in new if one.path in growing),
        tuple(problems),
    )


def _walk(
    folder: Path, is_clutter: Callable[[str], bool], problems: list[str], above: frozenset[str]
) -> Iterator[Path]:
    """Links are followed. What cannot be listed, or leads nowhere, is a problem and not an empty inbox."""
    try:
        entries = list(os.scandir(folder))
    except OSError as error:
        problems.append(f"{printable(str(folder))} cannot be listed, so its files were not read: {error.strerror}")
        return
    above |= {os.path.realpath(folder)}
    for entry in (entry for entry in entries if not is_clutter(entry.name)):
        path = Path(entry.path)
        if entry.is_symlink() and not path.exists():
            problems.append(f"{printable(str(path))} is a link to something that is not there, or is out of reach")
        elif entry.is_file():
            yield path
        elif entry.is_dir() and os.path.realpath(path) not in above:
            yield from _walk(path, is_clutter, problems, above)


def _arrival(path: Path, name: str, source: str | None, was_named: bool, modified: float) -> Arrival:
    place_id = hashlib.sha256(os.fsencode(f"{path} {modified}")).hexdigest()
    try:
        return Arrival(path, identify(path), printable(name), source, was_named, place_id)
    except OSError as error:
        return Arrival(path, place_id, printable(name), source, was_named, place_id, fault=error.strerror)


def identify(path: Path) -> str:
    """A file is known by its content, or if it is too large to read, by its name and size."""
    size = path.stat().st_size
    return sha256(path) if size <= MAX_FILE_BYTES else hashlib.sha256(f"{path.name!r} {size}".encode()).hexdigest()


def _may_be_growing(path: Path, modified: float) -> bool:
    """A share's clock may be ahead of this machine's, or behind it. So text that stops within a line counts too."""
    if modified > time.time() - SETTLE_SECONDS:
        return True
    try:
        with path.open("rb") as file:
            is_packed = file.read(2) in (b"PK", b"\x1f\x8b", b"\xd0\xcf", b"PA", b"")  # a cut-off one does not open
            file.seek(max(path.stat().st_size - 2, 0))
            return not is_packed and not {10, 13} & set(file.read())
    except OSError:
        return True


def _stamp(path: Path) -> tuple[float, int]:
    try:
        status = path.stat()
    except OSError:
        return 0, 0
    return status.st_mtime, status.st_size
