"""A workspace's folders, its settings and its lock."""

import hashlib
import os
import time
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

from schemas.errors import UsageError

if TYPE_CHECKING:
    from filelock import BaseFileLock

    from schemas.settings import Settings


class Workspace:
    def __init__(self, root: str | Path) -> None:
        self.root = Path(root).expanduser().resolve()
        self.settings_file = self.root / "riverwq.toml"
        self.inbox = self.root / "inbox"
        self.store = self.root / "store"
        self.published = self.root / "published"
        self.database = self.published / "river.duckdb"
        self.parquet = self.published / "parquet"
        self.report = self.published / "report.html"
        self.held_values = self.published / "held_values.csv"

    @property
    def key(self) -> str:
        """It tells this workspace's deployments and artifacts from those of another on the same server."""
        return hashlib.sha256(os.fsencode(self.root)).hexdigest()[:8]

    def refuse_as_output(self, folder: Path) -> None:
        if any(folder.resolve().is_relative_to(own.resolve()) for own in (self.published, self.store, self.inbox)):
            raise UsageError(f"{folder} is the workspace's own. Name another folder with --out.")

    def require(self) -> None:
        if not any(os.path.lexists(path) for path in (self.settings_file, self.inbox, self.store)):
            raise UsageError(f"{self.root} is not a workspace. Name one with -w, or make one with `riverwq init DIR`.")

    def create(self, title: str | None = None) -> bool:
        """False where it already has settings, which are left as they are."""
        self.inbox.mkdir(parents=True, exist_ok=True)
        if os.path.lexists(self.settings_file):
            return False
        text = files("schemas").joinpath("default_settings.toml").read_text(encoding="utf-8")
        if title:
            text = text.replace('# title = "River water quality"', f'title = "{title}"')
        self.settings_file.write_text(text, encoding="utf-8")
        return True

    def drop_in_inbox(self, deliveries: dict[str, bytes]) -> None:
        """As files that have been there for a minute, and that arrived in this order."""
        for place, (name, content) in enumerate(deliveries.items()):
            (self.inbox / name).write_bytes(content)
            os.utime(self.inbox / name, (modified := time.time() - 60 - len(deliveries) + place, modified))

    def source_folders(self) -> list[str]:
        return sorted(path.name for path in self.inbox.glob("*") if path.is_dir())

    def settings(self) -> Settings:
        from schemas.settings import parse_settings  # `status` and `sql` start faster without it

        # A link to a file that is out of reach must fail, and not fall back to the defaults.
        return parse_settings(self.settings_file.read_bytes() if os.path.lexists(self.settings_file) else b"")

    @property
    def lock(self) -> BaseFileLock:
        """Held for a whole run. The system frees it when its process dies, however that happens."""
        from filelock import FileLock

        return FileLock(self.store / "lock", thread_local=False, is_singleton=True)
