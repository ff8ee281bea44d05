"""Writes that a crash leaves either done or not begun."""

import hashlib
import os
from pathlib import Path


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def sync(path: Path) -> None:
    if path.is_dir() and os.name == "nt":  # Windows cannot open a folder, and needs no sync of one
        return
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def move_into_place(staged: Path, path: Path) -> None:
    sync(staged)
    path.parent.mkdir(parents=True, exist_ok=True)
    staged.replace(path)
    sync(path.parent)


def write_whole(path: Path, content: bytes) -> None:
    staged = path.with_name(f".{path.name}.staged")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        staged.write_bytes(content)
        move_into_place(staged, path)
    finally:
        staged.unlink(missing_ok=True)
