"""An inbox as real shares have it: links, odd names, files that cannot be opened, and clocks that are wrong."""

import errno
import io
import os
import shutil
import time
import zipfile

import pytest
from helpers import deliver, one, rows, run, workspace_at

from warehouse import inbox
from warehouse.inbox import find_files


def chloride(value, station="A"):
    return f"station,date,cl\n{station},2021-03-05,{value}\n"


def found_in(workspace):
    return find_files(workspace, [], None, lambda name: False, set())


def refuse(path):
    """Tests may run as root, whom no permission stops."""
    raise PermissionError(errno.EACCES, "Permission denied", str(path))


def damaged_lzma_zip():
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_LZMA) as archive:
        archive.writestr("lab.csv", chloride(1) * 50)
    content = stream.getvalue()
    return content[:50] + b"\xff" * 12 + content[62:]


def test_an_inbox_that_cannot_be_listed_is_a_problem(tmp_path, monkeypatch):
    workspace = workspace_at(tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", refuse)
        found = found_in(workspace)
    assert found.problems == (f"{workspace.inbox} cannot be listed, so its files were not read: Permission denied",)


def test_an_inbox_that_is_a_dangling_link_fails_the_run(workspace, tmp_path):
    workspace.inbox.rmdir()
    workspace.inbox.symlink_to(tmp_path / "unmounted")
    state = run(workspace)
    assert state.is_failed() and f"{workspace.inbox} cannot be listed" in state.message


def test_settings_that_are_a_dangling_link_stop_the_run(workspace, tmp_path):
    workspace.settings_file.unlink()
    workspace.settings_file.symlink_to(tmp_path / "unmounted" / "riverwq.toml")
    deliver(workspace, "march.csv", "station,date,ec\nA,2021-03-05,300\n")
    state = run(workspace)
    assert state.is_failed() and "riverwq.toml" in state.message and not workspace.database.exists()


def test_links_are_followed_and_no_odd_file_holds_back_the_others(workspace, tmp_path):
    (share := tmp_path / "share").mkdir()
    (workspace.inbox / "lab").symlink_to(share)
    (share / "loop").symlink_to(share)
    (workspace.inbox / "gone").symlink_to(tmp_path / "unmounted")
    deliver(workspace, "broken.zip", damaged_lzma_zip())
    deliver(workspace, os.fsdecode("März.csv".encode("latin-1")), chloride(10))
    deliver(workspace, "lab/april.csv", chloride(20, "B"))

    rejection, link = run(workspace).message.splitlines()
    assert rejection.startswith("broken.zip was rejected") and "fault in riverwq" not in rejection
    assert "gone is a link to something that is not there" in link
    assert rows(workspace, "SELECT source_file, value FROM measurements ORDER BY value") == [
        ("M\ufffdrz.csv", 10),
        ("april.csv", 20),
    ]
    assert one(workspace, "SELECT source FROM deliveries WHERE source_file = 'april.csv'") == "lab"


def test_a_file_that_was_unreadable_for_one_run_does_not_undo_its_correction(workspace, monkeypatch):
    older = deliver(workspace, "march.csv", chloride(300) + "B,2021-03-05,7\n")
    deliver(workspace, "fix.csv", chloride(30))
    with monkeypatch.context() as patch:
        patch.setattr(inbox, "sha256", lambda path, real=inbox.sha256: refuse(path) if path == older else real(path))
        assert run(workspace).message == "march.csv could not be opened: Permission denied"
    assert run(workspace).is_completed()
    assert rows(workspace, "SELECT station_id, value FROM measurements ORDER BY ALL") == [("A", 30), ("B", 7)]


@pytest.mark.parametrize("clock", [3600, -3600], ids=["ahead", "behind"])
def test_a_half_copied_file_waits_whatever_the_shares_clock_says(tmp_path, monkeypatch, clock):
    workspace, modified = workspace_at(tmp_path), time.time() + clock

    def copy(content):
        os.utime(deliver(workspace, "march.csv", content), (modified, modified))

    copy(chloride(1612).removesuffix("12\n"))
    monkeypatch.setattr(time, "sleep", lambda _: copy(chloride(1612)))
    found = found_in(workspace)
    assert (found.arrivals, found.unfinished) == ((), ("march.csv",))
    assert [arrival.name for arrival in found_in(workspace).arrivals] == ["march.csv"]


def test_a_damaged_archive_is_mended_from_the_inbox_or_else_told(workspace):
    kept, gone = deliver(workspace, "kept.csv", chloride(10)), deliver(workspace, "gone.csv", chloride(20, "B"))
    run(workspace)
    gone.unlink()
    for path in (workspace.store / "raw").iterdir():
        path.write_bytes(b"damaged")
    (problem,) = run(workspace).message.splitlines()
    assert problem.startswith("The archived copy of gone.csv")
    assert kept.read_bytes() in [path.read_bytes() for path in (workspace.store / "raw").iterdir()]
    assert one(workspace, "SELECT count(*) FROM measurements") == 2


def test_a_store_that_is_empty_or_rolled_back_is_not_published(workspace, tmp_path):
    deliver(workspace, "march.csv", chloride(10))
    run(workspace)
    backup = shutil.copytree(workspace.store, tmp_path / "backup")
    deliver(workspace, "april.csv", chloride(20, "B"))
    run(workspace)
    good = workspace.database.read_bytes()

    shutil.rmtree(workspace.store)
    workspace.store.mkdir()
    assert "not mounted" in run(workspace).message
    assert [path.name for path in workspace.store.iterdir()] in ([], ["lock"])
    shutil.copytree(backup, workspace.store, dirs_exist_ok=True)
    assert "restored an older store" in run(workspace).message
    assert workspace.database.read_bytes() == good
