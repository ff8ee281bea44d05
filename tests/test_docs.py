"""The docs' examples run, and their lists are whole."""

import re

import pytest
from helpers import ROOT, deliver, read, river, rows, run, workspace_at

from riverwq.intake.own_validation import check_own
from riverwq.limits.limit import limits_of
from riverwq.limits.units import with_stored_standards
from riverwq.reading.detection.headers import ROLES, check_reading_settings
from schemas.expectations import OwnExpectation
from schemas.limit_rules import LimitSettings, Rule
from schemas.parameters import OwnParameter
from schemas.settings import Schedule, TrainingSettings, WqiSettings, parse_settings
from schemas.sources import Source, UsgsFetch
from schemas.tables import data_dictionary

PAGES = {path.name: path.read_text() for path in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))}


def examples(language):
    return re.findall(rf"```{language}\n(.*?)```", "".join(PAGES.values()), re.DOTALL)


@pytest.fixture(scope="module")
def published(tmp_path_factory, server):
    skipped = ["BA-RF", "RS-RF", "RC-RF", "AR-RF", "XGBoost + linear", "RF + linear"]
    settings = f'[training]\ntargets = ["ec", "wqi_forecast"]\nskip = {skipped}'
    workspace, samples = workspace_at(tmp_path_factory.mktemp("docs") / "riverwq-demo", settings), river()
    samples.loc[100, "nh4"] = 60
    deliver(workspace, "stations.csv", "station,river km\nSYN-01,40\nSYN-02,30\nSYN-03,20\nSYN-04,10\n")
    deliver(workspace, "lab.csv", samples)
    assert run(workspace).is_completed()
    return workspace


@pytest.mark.parametrize("sql", examples("sql"), ids=lambda sql: re.findall(r"FROM (\w+)", sql)[0])
def test_each_query_finds_rows(published, sql):
    assert rows(published, sql)


def test_the_python_example(published, monkeypatch, capsys):
    monkeypatch.chdir(published.root.parent)
    exec(*examples("python"), {})
    assert "ec = " in capsys.readouterr().out


def test_each_example_file_is_read():
    assert [(len((outcome := read(table)).rows), len(outcome.contents.stations)) for table in examples("csv")] == [
        (3, 1),
        (1, 1),
        (0, 2),
    ]


def test_each_example_of_settings_is_valid():
    for settings in map(parse_settings, map(str.encode, examples("toml"))):
        assert settings.model_fields_set
        check_reading_settings(settings)
        check_own(settings.validations)
        limits_of(with_stored_standards(settings))


def test_every_key_and_role_is_documented():
    keys = {
        field.alias or key
        for section in (
            Schedule,
            TrainingSettings,
            WqiSettings,
            Source,
            UsgsFetch,
            OwnParameter,
            OwnExpectation,
            Rule,
            LimitSettings,
        )
        for key, field in section.model_fields.items()
    }
    documented = set(
        re.findall(
            r"(?m)(?:`|^)(\w+)(?:`|\.| =)",
            "".join(PAGES[f"{name}.md"] for name in ("settings", "input", "parameters", "limits")),
        )
    )
    assert keys | set(ROLES) <= documented | {"signature"}  # which only a preset has


def test_the_data_dictionary_is_current():
    assert PAGES["data-dictionary.md"] == data_dictionary(), "run `make dictionary`"


def test_links_and_paths_lead_somewhere():
    for name, text in PAGES.items():
        links = [(ROOT if name == "README.md" else ROOT / "docs") / link for link in re.findall(r"\]\(([^)#]+)", text)]
        paths = [ROOT / path for path in re.findall(r"`(\w+/[\w/]+\.(?:py|toml|sql))`", text)]
        assert [path for path in links + paths if not path.exists()] == []
