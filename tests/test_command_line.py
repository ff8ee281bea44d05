"""The command as users type it, each time in a process of its own."""

import subprocess
import sys

import psutil
import pytest
from helpers import NO_TRAINING, RIVERWQ, command, deliver, one, rows, workspace_at

from cli.main import main
from schemas.settings import Settings, parse_settings

GOOD = "Site;Date;Nitrate (mg/L as N);O2;Zinc\nB;03.04.2021;<1,0;87;4\nA;03.04.2021;5,0;9;4\n"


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


def test_check_prints_accepted_values_alone_and_stores_nothing(tmp_path):
    (tmp_path / "good.csv").write_text(GOOD)
    result = command(
        "-X", "importtime", RIVERWQ, "check", "good.csv", "--format", "csv", cwd=tmp_path, program=sys.executable
    )
    header, *lines = result.stdout.splitlines()
    assert header == "station_id,sampled_at,parameter,value,censoring"
    assert [(line[:29], line[-1]) for line in lines] == [
        ("A,2021-04-03 00:00:00,no3,22.", ","),
        ("A,2021-04-03 00:00:00,o2,9,", ","),
        ("B,2021-04-03 00:00:00,no3,4.4", "<"),
    ]
    assert "| prefect\n" not in result.stderr and [path.name for path in tmp_path.iterdir()] == ["good.csv"]


def test_output_is_utf_8_in_any_locale(tmp_path):
    (tmp_path / "good.csv").write_text(GOOD.replace("\nA;", "\nБуг;"))
    result = command("check", "good.csv", "--format", "csv", cwd=tmp_path, env={"PYTHONIOENCODING": "ascii"})
    assert "Буг,2021-04-03" in result.stdout


def test_check_explains_each_column(tmp_path, capsys):
    (tmp_path / "good.csv").write_text(GOOD)
    assert main(["check", str(tmp_path / "good.csv")]) == 0
    shown = capsys.readouterr().out
    assert all(part in shown for part in ("no3 × 4.42663", "o2, assumed mg/L", "Not used: Zinc", "% saturation"))


def test_the_block_that_check_suggests_makes_the_file_load(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "odd.csv").write_text("Wo,Wann,Was,Zahl\nA,2021-04-03,Chloride,12.5\nA,2021-04-03,Sulfate,40.5\n")
    assert main(["check", "odd.csv"]) == 1
    shown = capsys.readouterr().out
    (tmp_path / "riverwq.toml").write_text(shown[shown.index("[sources.lab]") :])
    assert main(["check", "odd.csv", "--source", "lab", "--format", "csv"]) == 0
    assert "A,2021-04-03 00:00:00,cl,12.5," in capsys.readouterr().out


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
