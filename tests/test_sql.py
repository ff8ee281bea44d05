"""`riverwq sql` only reads, whether it has the database or, while a BI tool holds that, the Parquet copies."""

import shutil
import signal
import subprocess
import sys

import duckdb
import psutil
import pytest
from helpers import NO_TRAINING, RIVERWQ, deliver, run, wait_for, workspace_at

from cli.main import main
from warehouse.published import connect
from warehouse.workspace import Workspace

BI_TOOL = "import duckdb, sys; held = duckdb.connect(sys.argv[1]); print(flush=True); sys.stdin.read()"


@pytest.fixture(scope="module")
def original(tmp_path_factory, server):
    workspace = workspace_at(tmp_path_factory.mktemp("sql") / "river", NO_TRAINING)
    deliver(workspace, "march.csv", "station,date,cl\nA,2021-03-05,30\nB,2021-03-05,40\n")
    assert run(workspace).is_completed()
    return workspace


@pytest.fixture(scope="module", params=["free", "held by a BI tool"])
def published(request, original, tmp_path_factory):
    """In a folder whose name, taken as a pattern, would match its neighbours too."""
    folder = tmp_path_factory.mktemp("copies")
    workspace, *_ = (
        Workspace(shutil.copytree(original.root, folder / name)) for name in ("r?v*[e]r's", "rive[e]r's", "river's")
    )
    if request.param == "free":
        yield workspace
        return
    with subprocess.Popen(
        [sys.executable, "-c", BI_TOOL, workspace.database], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as tool:
        assert tool.stdout.readline()
        yield workspace


def sql(workspace, *arguments):
    return main(["-w", str(workspace.root), "sql", *arguments])


def contents(workspace):
    return {path: path.is_file() and path.read_bytes() for path in workspace.root.rglob("*")}


@pytest.mark.parametrize(
    "statement",
    [
        "{copy}; SELECT 1",
        "EXPLAIN ANALYZE {copy}",
        "WITH written AS ({copy}) SELECT 1",
        "DROP VIEW IF EXISTS x; SELECT 1",
    ],
)
def test_no_statement_writes(published, statement, monkeypatch):
    monkeypatch.chdir(published.root)
    before = contents(published)
    for target, options in [
        ("published/parquet/measurements.parquet", "USE_TMP_FILE false"),
        ("published/parquet/new.parquet", "FORMAT parquet"),
        ("published/river.duckdb", "FORMAT csv, USE_TMP_FILE false"),
        ("published/river.duckdb.tmp/", "PARTITION_BY a"),
        (".tmp/", "PARTITION_BY a"),
    ]:
        path = f"{published.root}/{target}".replace("'", "''")
        assert sql(published, statement.format(copy=f"COPY (SELECT 1 a, 2 b) TO '{path}' ({options})")) == 2
    assert contents(published) == before


def test_every_table_has_its_own_rows_and_types(published, original):
    with connect(published) as copy, duckdb.connect(original.database, read_only=True) as expected:
        for (name,) in expected.sql("SHOW TABLES").fetchall():
            for statement in (f"FROM {name} ORDER BY ALL", f"SELECT column_name, column_type FROM (DESCRIBE {name})"):
                assert repr(copy.sql(statement).fetchall()) == repr(expected.sql(statement).fetchall())


def test_status_and_pivot_work(published, capsys):
    assert sql(published, "--format", "csv", "PIVOT (SELECT station_id FROM measurements) ON station_id") == 0
    assert capsys.readouterr().out == "A,B\n1,1\n"
    assert main(["-w", str(published.root), "status"]) == 0
    assert "march.csv" in capsys.readouterr().out


def test_csv_has_no_control_characters(original, capsys):
    statement = "SELECT chr(27) || '[2J' || chr(155) AS \"a\x1b\", 'two' || chr(13) || chr(10) || 'lines' AS b"
    assert sql(original, "--format", "csv", statement) == 0
    assert capsys.readouterr().out == 'a\ufffd,b\n\ufffd[2J\ufffd,"two\nlines"\n'


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_a_query(original, stop, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    endless = "SELECT sum(hash(range)) FROM range(1000000000000)"
    process = psutil.Popen([RIVERWQ, "sql", endless], cwd=original.root, stderr=subprocess.PIPE)
    try:
        wait_for(lambda: any(tmp_path.glob("riverwq-sql-*")))  # it has connected
        connected = process.cpu_times().user
        wait_for(lambda: process.cpu_times().user > connected + 0.2)
        process.send_signal(stop)
        assert (process.communicate(timeout=10)[1], process.returncode) == (b"", -stop)
    finally:
        if process.poll() is None:
            process.kill()
