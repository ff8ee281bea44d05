"""The store and the published file, under damage, full disks, other runs and BI tools."""

import errno
import json
import shutil
import subprocess
import sys

import duckdb
import pytest
from helpers import deliver, one, rows, run

from tasks.run import error_of
from warehouse import files, publishing
from warehouse.published import query
from warehouse.store import FORMAT_VERSION

COUNT = "SELECT count(*) FROM measurements"
READER = """
import duckdb, select, sys
held, seen = duckdb.connect(sys.argv[1], read_only=sys.argv[2] != "writes") if sys.argv[2] != "loops" else None, set()
print("ready", flush=True)
while True:
    is_last = bool(select.select([sys.stdin], [], [], 0.01)[0])
    connection = held or duckdb.connect(sys.argv[1], read_only=True)
    seen.add(connection.execute("SELECT count(*) FROM measurements").fetchone()[0])
    held or connection.close()
    if is_last:
        break
print(sorted(seen))
"""


def month(number):
    return f"station,date,cl\nA,2021-{number:02}-05,30\n"


@pytest.fixture
def published(workspace):
    deliver(workspace, "january.csv", month(1))
    run(workspace)
    deliver(workspace, "february.csv", month(2))
    return workspace


def reader(workspace, habit):
    process = subprocess.Popen(
        [sys.executable, "-c", READER, workspace.database, habit],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )
    assert process.stdout.readline() == "ready\n"
    return process


def test_readers_see_no_error_while_a_month_is_published(published):
    holding, looping = reader(published, "holds"), reader(published, "loops")
    assert run(published).is_completed()
    assert [process.communicate()[0] for process in (holding, looping)] == ["[1]\n", "[1, 2]\n"]


def test_a_bi_tool_that_opens_the_file_for_writing_blocks_nothing(published):
    writing = reader(published, "writes")
    with query(published, COUNT) as (_, found):
        assert list(found) == [(1,)]
    assert run(published).is_completed()
    assert (writing.communicate()[0], one(published, COUNT)) == ("[1]\n", 2)


def test_a_leftover_log_is_not_replayed_onto_the_new_file(published):
    with duckdb.connect(published.database) as connection:
        connection.execute("PRAGMA disable_checkpoint_on_shutdown; DELETE FROM measurements")
    assert run(published).is_completed()
    assert one(published, COUNT) == 2
    assert len(list(published.published.glob("river.duckdb.wal.set-aside-*"))) == 1


def test_a_file_that_cannot_be_replaced_is_published_by_the_next_run(published, monkeypatch):
    def as_on_windows(staged, path):
        if path == published.database:
            raise PermissionError
        files.move_into_place(staged, path)

    with monkeypatch.context() as patch:
        patch.setattr(publishing, "move_into_place", as_on_windows)
        assert "river.duckdb could not be replaced" in run(published).message
    (published.inbox / "february.csv").unlink()
    assert run(published).is_completed() and one(published, COUNT) == 2


@pytest.mark.parametrize("full_at", ["raw", "manifest.json", "river.duckdb"])
def test_a_full_disk_loses_nothing(published, monkeypatch, full_at):
    def sync(path):
        if path.is_file() and full_at in path.parts:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("warehouse.files.sync", sync)
        patch.setattr("warehouse.store.sync", sync)
        assert "free some space" in run(published).message
    assert one(published, COUNT) == 1
    assert run(published).is_completed() and one(published, COUNT) == 2


def test_damage_is_named_and_changes_nothing(published):
    commit = published.store / "commits" / "000001"
    values, manifest = commit / "readings.parquet", commit / "manifest.json"
    newer = json.dumps(json.loads(manifest.read_bytes()) | {"format_version": FORMAT_VERSION + 1}).encode()
    for path, content, cause in (
        (values, b"PAR1", "000001 is damaged.*checksum"),
        (manifest, b"{", "000001 is damaged"),
        (manifest, newer, "Upgrade riverwq"),
    ):
        sound = path.read_bytes()
        path.write_bytes(content)
        with pytest.raises(Exception, match=cause):
            raise error_of(run(published))
        path.write_bytes(sound)
    shutil.move(commit, published.root)
    assert "Commit 000001 is missing" in run(published).message
    assert one(published, COUNT) == 1


def test_the_published_folder_is_disposable(published):
    shutil.rmtree(published.published)
    assert run(published).is_completed() and one(published, COUNT) == 2


def test_duckdb_1_reads_every_table(published, tmp_path):
    # 1.4.2 is the oldest with a build for this Python. Older ones go by the storage version.
    assert rows(published, "SELECT tags['storage_version'] FROM duckdb_databases() WHERE NOT internal") == [
        ("v1.0.0+",)
    ]
    install = ["install", "--quiet", "--only-binary", ":all:", "--target", tmp_path / "old", "duckdb==1.4.2"]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    script = (
        "import duckdb, sys; c = duckdb.connect(sys.argv[1], read_only=True);"
        "print(duckdb.__version__, [len(c.sql(f'FROM {t}').fetchall()) for t, in c.sql('SHOW TABLES').fetchall()])"
    )
    read = subprocess.run(
        [sys.executable, "-c", script, published.database], cwd=tmp_path / "old", capture_output=True, text=True
    )
    counts = [one(published, f"SELECT count(*) FROM {table}") for (table,) in rows(published, "SHOW TABLES")]
    assert read.stdout == f"1.4.2 {counts}\n", read.stderr
