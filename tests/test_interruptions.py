"""Runs that are stopped: by SIGTERM inside a query, and by a process that dies."""

import signal
import sys
from dataclasses import replace

import pytest
from helpers import command, deliver, rows, run
from prefect.settings import get_current_settings

from flows.models import backfill
from tasks import scoring
from warehouse.runs import run_records, save_record

# The query of the scoring task takes seconds, and gets the signal once it has begun.
STOPPED_RUN = """
import os, signal, sys, threading
from cli.main import main
import flows
from tasks import scoring

def slow(history, *_):
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGTERM)).start()
    for _ in range(20):
        history.table("SELECT sum(hash(range)) FROM range(200000000)")

scoring.champion_of = slow
sys.exit(main(["run", "--no-retrain"]))
"""


def test_sigterm_during_a_query_ends_the_run(workspace, server):
    workspace.settings_file.write_text('[training]\ntargets = ["ec"]\n')
    deliver(workspace, "march.csv", "station,date,ec\nA,2021-03-05,300\n")
    password = get_current_settings().api.auth_string.get_secret_value()
    env = {"PREFECT_API_URL": server, "PREFECT_API_AUTH_STRING": password}
    result = command("-c", STOPPED_RUN, cwd=workspace.root, env=env, program=sys.executable)
    assert result.returncode == -signal.SIGTERM and "Traceback" not in result.stderr, result.stderr
    (record,) = run_records(workspace)
    assert record.status == "interrupted" and not workspace.database.exists()


def test_the_next_run_does_not_finish_a_backfill_that_was_cancelled_or_died(workspace, monkeypatch):
    def cancelled(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(scoring, "replay", cancelled)
    deliver(workspace, "march.csv", "station,date,ec\nA,2021-03-05,300\n")
    with pytest.raises(KeyboardInterrupt):
        backfill("2023-01", "2023-02", str(workspace.root), ["ec"])
    (stopped,) = run_records(workspace)
    save_record(workspace, replace(stopped, run_id=2, status="running", message=None))

    assert run(workspace).is_completed()
    assert rows(workspace, "SELECT status, message FROM runs WHERE command = 'backfill' ORDER BY message") == [
        ("interrupted", "It was stopped. It did not finish: start `backfill` again."),
        ("interrupted", "Its process died. It did not finish: start `backfill` again."),
    ]
