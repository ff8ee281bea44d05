"""The password of `riverwq serve`, and how its owner's other commands find it."""

import os
import secrets
from pathlib import Path
from urllib.parse import urlsplit

from prefect.settings import Settings

from cli.loopback import LOOPBACK
from schemas.errors import UsageError


def password_file(settings: Settings) -> Path:
    """In Prefect's home, since every server on that home shows the same runs and secrets."""
    return settings.home / "riverwq-password"


def new_password() -> str:
    return f"riverwq:{secrets.token_urlsafe(24)}"  # Prefect's form is user:password


def chosen_password(settings: Settings) -> str:
    """The user's own PREFECT_SERVER_API_AUTH_STRING, or nothing."""
    chosen = settings.server.api.auth_string
    return chosen.get_secret_value() if chosen else ""


def server_password(settings: Settings) -> str:
    """The user's own, or else the one in the file, which is made on first use."""
    password = chosen_password(settings) or _kept_password(password_file(settings))
    if not password.isascii():
        raise UsageError(
            "Prefect takes only ASCII characters in a password. "
            f"Change PREFECT_SERVER_API_AUTH_STRING, or {password_file(settings)}."
        )
    return password


def client_password(settings: Settings) -> str | None:
    """The password for PREFECT_API_URL, if the user gave none. That of `serve` never leaves this machine."""
    if settings.api.auth_string or settings.api.key or urlsplit(settings.api.url or "").hostname not in LOOPBACK:
        return None
    return chosen_password(settings) or _read(password_file(settings)) or None


def _kept_password(path: Path) -> str:
    os.close(os.open(path, os.O_CREAT | os.O_RDONLY, 0o600))  # private before it holds anything
    path.chmod(0o600)  # a copy from a backup may have lost its mode
    if not _read(path):
        path.write_text(f"{new_password()}\n", encoding="utf-8")
    return _read(path)


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace").strip() if path.exists() else ""
