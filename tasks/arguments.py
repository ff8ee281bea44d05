"""Checks of a run's arguments. The flow makes them, and the command line makes them too, before it starts a server."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from schemas.errors import UsageError
from schemas.text import printable
from warehouse.workspace import Workspace

if TYPE_CHECKING:
    from schemas.settings import Settings


def existing(paths: Iterable[Path]) -> list[Path]:
    for path in (paths := list(paths)):
        if not path.is_file():
            raise UsageError(f"{path} is {'a folder; name the files in it' if path.is_dir() else 'not a file'}.")
    return [path.absolute() for path in paths]


def check_arrivals(workspace: str, files: Iterable[str] | None, source: str | None) -> Callable[[Settings], None]:
    def check(settings: Settings) -> None:
        settings.require_source(source, Workspace(workspace).source_folders())
        for path in existing(map(Path, files or ())):
            if printable(str(path)) != str(path):  # Prefect cannot record such a name
                raise UsageError(f"The name of {path} is not text. Put the file in the inbox, or rename it.")

    return check
