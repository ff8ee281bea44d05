"""What `riverwq check` shows, and the blocks that it suggests."""

import re
import tomllib
from contextlib import suppress

import pytest
from helpers import accepted, workspace_at

from cli.check import check_file
from riverwq.reading.detection.headers import check_reading_settings
from schemas.errors import FileRejectedError
from schemas.settings import Settings


@pytest.fixture
def check(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "400")
    workspace = workspace_at(tmp_path / "river")

    def shown(content, as_csv=False):
        path = tmp_path / "may.csv"
        path.write_text(content, encoding="utf-8")
        with suppress(FileRejectedError):
            check_file(path, workspace, Settings(), None, as_csv)
        return capsys.readouterr().out

    return shown


def table(header, *rows):
    return "\n".join([f"Station,Date,{header}", *(f"A,2023-05-{day:02},{row}" for day, row in enumerate(rows, 10)), ""])


def source_in(block):
    settings = tomllib.loads(block)
    check_reading_settings(Settings.model_validate(settings))
    return settings["sources"]["lab"]


def values(content, block):
    """What stands when the file is read with the block."""
    with suppress(FileRejectedError):
        rows = accepted(content, **source_in(block))
        return {f"{code}={sign or ''}{value:.4g}" for _, _, code, value, sign in rows}
    return set()


def test_the_counts_and_the_doubts_come_before_the_detail(check):
    content = table("Matrix,Cl,Nitrate,Remarks of the day", f"River,30,5,{'muddy ' * 50}", "Sediment,900,,")
    shown = check(content)
    assert "3 results read, and all would be stored: 1 accepted, 1 held, 1 set aside" in shown
    parts = ["Doubt: ", "Would be held", "Would be set aside", "Columns", "Not used", "[sources.lab]"]
    assert sorted(parts, key=shown.index) == parts
    assert re.search(r"Remarks of the day\W+1\W+muddy", shown)
    assert "muddy " * 10 not in shown


def test_a_role_from_contents_is_shown_with_its_evidence(check):
    assert re.search(r"Mikor\W+date\W+its cells are dates", check("Station,Mikor,pH\nA,2023-05-16,7\n"))


@pytest.mark.parametrize(("cell", "rows"), [("<30", ["A,2023-05-10 00:00:00,cl,30,<"]), ("3o", [])])
def test_as_csv_it_prints_only_what_would_stand(check, cell, rows):
    assert check(table("Cl", cell), as_csv=True).splitlines()[1:] == rows


@pytest.mark.parametrize(
    "header",
    ["Total phosphorus (mg/L)", "Fluoride", "Manganese (ug/L)", "COD", "Air temperature", "Record number", "Latitude"],
)
def test_nothing_is_suggested_for_what_only_resembles_a_parameter_or_a_role(check, header):
    assert "[sources" not in check(table(f"pH,{header}", "7,12"))


NEGATIVES = table("TSS,Cl", *["-3,-0.5"] * 6, "12,30")
# Each file, the commented line that is right for it, and the values that it truly has.
AMBIGUOUS = {
    "basis": (table("Nitrate,pH", "1,7"), 'nutrients_as = "element"', {"no3=4.427", "ph=7"}),
    "unit": (table("Zinc,pH", "0.02,7"), '"Zinc" = "zn mg/L"', {"zn=20", "ph=7"}),
    "negatives": (NEGATIVES, None, {"tss=<3", "cl=<0.5", "tss=12", "cl=30"}),
    "twins": (table("pH,pH", "7,8", ",8.2"), None, {"ph=7", "ph=8.2"}),
    "mark": (table("Cl,Flag", "1,M", "30,"), '"M" = "ok"', {"cl=1", "cl=30"}),
    "medium": (table("Matrix,Cl", "River,30", "XQ,31"), '"Matrix" = ["River", "XQ"]', {"cl=30", "cl=31"}),
    "loose mark": (table("Cl,SO4,Flag", "30,1,<"), '"Flag" = "censoring"', {"cl=30", "so4=<1"}),
    "decimal": (table("EC", '"1,234"', "980"), 'decimal = "."', {"ec=1234", "ec=980"}),
    "date order": ("Station,Date,pH\nA,05/01/2023,7\n", 'date_order = "mdy"', {"ph=7"}),
    "no station": ("Record number,Date,pH\n1,2023-05-16,7\n2,2023-05-17,8\n", 'station = "ID"', {"ph=7", "ph=8"}),
    "two dates": ("Station,Eleje,Vége,pH\nA,2023-05-16,2023-05-19,7\n", '"Eleje" = "date"', {"ph=7"}),
    "two values": (table("Parameter,Egy,Más", "pH,7.1,7.2", "pH,7.3,7.4"), '"Más" = "value"', {"ph=7.2", "ph=7.4"}),
}


@pytest.mark.parametrize("name", AMBIGUOUS)
def test_a_suggested_block_stores_nothing_wrong_and_one_choice_settles_it(check, name):
    content, choice, truth = AMBIGUOUS[name]
    shown = check(content)
    block = shown[shown.index("[sources.lab]") :]
    assert values(content, block) <= truth
    if choice:
        assert f"# {choice}" in block
        block = block.replace(f"# {choice}", choice)
    assert values(content, block) == truth


def test_non_detects_written_as_negatives_are_named(check):
    assert "look like non-detects, written as minus their limit" in check(NEGATIVES)


def test_a_unit_that_is_suggested_for_high_values_keeps_their_basis(check):
    shown = check(table("NO3-N", *range(140, 146)))
    assert '# "NO3-N" = "no3 µg/L as N"' in shown
