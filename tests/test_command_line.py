"""The command as users type it, each time in a process of its own."""

import subprocess
import sys
import time

import psutil
import pytest
from helpers import NO_TRAINING, RIVERWQ, command, deliver, one, rows, workspace_at

from cli import launch
from cli.main import main
from schemas.settings import Settings, parse_settings

GOOD = "Site;Date;Nitrate (mg/L as N);O2\nB;03.04.2021;<1,0;87\nA;03.04.2021;5,0;9\n"


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    workspace = workspace_at(tmp_path_factory.mktemp("ran"), NO_TRAINING)
    deliver(workspace, "good.csv", GOOD.replace("\nA;", "\n=A\x1b[2J;"))
    deliver(workspace, "bad.csv", "<html>")
    return workspace, command("run", cwd=workspace.root)


def test_a_rejected_file_exits_with_1_after_the_rest_is_published(ran):
    workspace, result = ran
    assert result.returncode == 1 and "Traceback" not in result.stderr
    assert "riverwq: bad.csv was rejected: it is a web page" in result.stderr
    assert "3 values accepted, 1 held" in result.stdout and str(workspace.database) in result.stdout
    assert one(workspace, "SELECT count(*) FROM measurements") == 3


def test_status_and_sql(ran, capsys):
    root = str(ran[0].root)
    assert main(["-w", root, "status"]) == 0
    assert "bad.csv was rejected" in capsys.readouterr().out
    assert main(["sql", "-w", root, "SELECT station_id FROM stations"]) == 0
    assert "=A\ufffd[2J" in capsys.readouterr().out
    assert (
        main(["-w", root, "sql", "--format", "csv", "SELECT station_id[:2] AS id, -1 AS n FROM stations ORDER BY 1"])
        == 0
    )
    assert capsys.readouterr().out == "id,n\n'=A,-1\nB,-1\n"


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM samples",
        "COPY samples TO 'out.csv'",
        "COPY samples TO 'out.csv'; SELECT 1",
        "FROM 'riverwq.toml'",
        "SELEC",
    ],
)
def test_sql_only_reads_the_warehouse(ran, sql, monkeypatch):
    monkeypatch.chdir(ran[0].root)
    assert main(["sql", sql]) == 2
    assert not (ran[0].root / "out.csv").exists()


@pytest.mark.parametrize("arguments", [["--help"], ["status"], ["sql", "SELECT 1"], ["init", "new"]])
def test_quick_commands_import_no_large_library(ran, arguments):
    result = command("-X", "importtime", RIVERWQ, *arguments, cwd=ran[0].root, program=sys.executable)
    imported = {line.rsplit("|")[-1].strip() for line in result.stderr.splitlines()}
    assert result.returncode == 0 and "cli.main" in imported
    assert not imported & {"prefect", "great_expectations", "sklearn"}


def test_output_is_utf_8_in_any_locale(ran):
    result = command("sql", "SELECT 'Буг'", "--format", "csv", cwd=ran[0].root, env={"PYTHONIOENCODING": "ascii"})
    assert result.stdout.endswith("Буг\n")


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ("[training]\nevry_months = 2", "training.evry_months: there is no such key"),
        ("[training]\nholdout = 2", "training.holdout"),
        ('[training]\nskip = ["RX"]', "training.skip"),
        ('[wqi]\nprofile = "mine"', "wqi.profile"),
        ('[schedule]\ntimezone = "Mars"', "schedule.timezone"),
        ('[sources.lab.columns]\nX = "nitrogen"', 'sources.lab.columns."X"'),
        ("[training", "not valid TOML"),
    ],
)
def test_wrong_settings_name_the_key(tmp_path, capsys, settings, named):
    workspace = workspace_at(tmp_path, settings)
    assert main(["-w", str(tmp_path), "run"]) == 2
    assert named in capsys.readouterr().err and not workspace.store.exists()


@pytest.mark.parametrize(
    "arguments",
    [
        ["run", "absent.csv"],
        ["run", "--month", "March"],
        ["run", "--source", "lab"],
        ["backfill", "--from", "2024-02", "--to", "2024-01"],
        ["demo", "."],
        ["-w", "elsewhere", "status"],
    ],
)
def test_wrong_usage_exits_with_2(ran, monkeypatch, arguments):
    monkeypatch.chdir(ran[0].root)
    assert main(arguments) == 2


@pytest.mark.parametrize("line", ["run --month 2199-01", "withdraw absent.csv"])
def test_what_the_flow_refuses_ends_without_waiting_for_the_server(workspace, monkeypatch, capsys, line):
    monkeypatch.setattr(launch, "_RECORDING_SECONDS", 60)
    started = time.monotonic()
    assert main(["-w", str(workspace.root), *line.split()]) == 2
    assert time.monotonic() - started < 30 and "Traceback" not in capsys.readouterr().err


def test_the_commented_settings_are_the_defaults(tmp_path):
    main(["init", str(tmp_path)])
    lines = (tmp_path / "riverwq.toml").read_text().splitlines()
    everything = parse_settings(
        "\n".join(
            line.removeprefix("# ") for line in lines if " = " in line or line.lstrip("# ").startswith("[")
        ).encode()
    )
    assert (everything.training.model_copy(update={"dask": None}), everything.schedule) == (
        Settings().training,
        Settings().schedule,
    )


def test_two_runs_at_once_store_each_value_once(tmp_path):
    workspace = workspace_at(tmp_path, NO_TRAINING)
    deliver(workspace, "good.csv", GOOD)
    runs = [subprocess.Popen([RIVERWQ, "run"], cwd=tmp_path) for _ in range(2)]
    assert [process.wait(200) for process in runs] == [0, 0]
    assert rows(
        workspace, "SELECT (SELECT count(*) FROM deliveries), (SELECT count(*) FROM measurements), count(*) FROM runs"
    ) == [(1, 3, 2)]
    assert not [process for process in psutil.process_iter(["cwd"]) if process.info["cwd"] == str(tmp_path)]
