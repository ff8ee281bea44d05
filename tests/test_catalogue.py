"""Built-in parameters, a workspace's own, and results that the catalogue does not know."""

import tomllib
from datetime import date

import pytest
from helpers import NO_TRAINING, deliver, one, read, rows, run, stored, workspace_at

from cli.main import main
from riverwq.demo import demo_files
from riverwq.reading.plan import Context
from riverwq.reading.reader import read_file
from riverwq.reading.spelling.names import understand, understand_code
from riverwq.reading.spelling.units import parse_unit
from schemas.declarations import declared
from schemas.parameters import PARAMETERS, Catalogue
from schemas.sources import Source

ZINC = "Station,Date,Zinc (mg/L),Zinc dissolved (µg/L),Zinc total (ng/L)\nA,2023-05-16,0.05,20,60000\n"


def test_a_built_in_parameter_is_one_entry():
    entry = '[zn]\ntitle = "Zinc"\nunit = "µg/L"\npossible = [0, 1e6]\nfractions = true\nnames = ["zinc"]'
    others = {code: entry for code, entry in declared("parameters").items() if code != "zn"}

    def stored_as(entries):
        readings = read_file(ZINC.encode(), Context(Source(), Catalogue.of(entries))).readings
        return dict(zip(readings.texts["parameter"].map(str, object), readings.numbers["value"].round(9), strict=True))

    assert stored_as(others) == {"zinc": 50, "zinc_dissolved": 20, "zinc_total": 60}
    assert stored_as(others | tomllib.loads(entry)) == {"zn": 50, "zn_dissolved": 20, "zn_total": 60}


def test_every_built_in_entry_is_whole_and_every_name_is_its_own():
    for code, parameter in PARAMETERS.items():
        assert parse_unit(parameter.unit), code
        assert parameter.possible and (
            not parameter.usual
            or parameter.possible[0] <= parameter.usual[0] < parameter.usual[1] <= parameter.possible[1]
        )
        names = [name for name in (*parameter.names, *parameter.second_names, *parameter.vague_names) if name != "ce"]
        assert {name: (found := understand(name, PARAMETERS)) and found.name for name in names} == dict.fromkeys(
            names, code
        )
        for usgs, unit in parameter.usgs.items():
            fraction = unit.partition(", ")[2] if parameter.fractions else ""
            assert understand_code(usgs, PARAMETERS).name == (f"{code}_{fraction}" if fraction else code)


def test_the_demo_has_the_whole_catalogue_with_no_list_of_its_own():
    outcome = read(demo_files(date(2023, 12, 1), stations=2, months=14)["synthetic_5_survey.csv"])
    expected = {code for code, one in PARAMETERS.items() if one.usual and not (one.in_samples or one.fractions)}
    assert outcome.held.empty and expected | {"caffeine"} <= set(outcome.standing["parameter"])


def test_ones_own_parameter_is_one_block():
    block = {"parameters": {"zinc": {"unit": "µg/L", "names": ["Zinc", "Zinc 25"], "possible": [0, 1000]}}}
    outcome = read(
        "Station,Date,Parameter,Result,Unit\n"
        "A,2023-05-16,Zinc,0.05,mg/L\nB,2023-05-16,Zinc 25,7,\nC,2023-05-16,ZINC,2,mg/L\n",
        block,
    )
    assert [(row[0], row[2], row[3]) for row in outcome.rows] == [("A", "zinc", 50), ("B", "zinc", 7)]
    assert "outside 0 to 1,000 µg/L" in outcome.held["reason"].item()


def test_five_hundred_parameters_in_one_workspace(workspace):
    blocks = "".join(
        f'[parameters.compound_{number}]\nunit = "µg/L"\nnames = ["Substance {number}"]\n' for number in range(500)
    )
    workspace.settings_file.write_text(NO_TRAINING + blocks)
    header, cells = (",".join(cell.format(number) for number in range(500)) for cell in ("Substance {} (mg/L)", "{}"))
    deliver(workspace, "wide.csv", f"Station,Date,{header}\nA,2023-05-16,{cells}\n")
    assert run(workspace).is_completed()
    right = "value = 1000 * parameter[10:]::INT AND is_catalogued AND parameters.unit = 'µg/L'"
    assert (
        one(workspace, f"SELECT count(*) FILTER ({right}) FROM measurements JOIN parameters USING (parameter)") == 500
    )
    assert rows(workspace, "SELECT count(*) FROM samples") == [(1,)]


def test_an_unknown_result_has_one_unit_for_each_dimension_in_any_order():
    files = [
        f"Station,Date,Parameter,Result,Unit\n{station},2023-05-16,{name},2,{unit}\n"
        for station, name, unit in (
            ("A", "Caffeine", "ng/L"),
            ("B", "CAFFEINE", "mg/l"),
            ("C", "Caffeine", "mg/kg"),
            ("D", "Caffeine", "beans"),
        )
    ]
    expected = [
        ("A", "caffeine", 0.002),
        ("B", "caffeine", 2000),
        ("C", "caffeine_mg_kg", 2),
        ("D", "caffeine_beans", 2),
    ]
    for order in (files, files[::-1]):
        assert [(row[0], *row[2:4]) for row in stored(*order).rows] == expected


@pytest.mark.parametrize(
    ("block", "named"),
    [
        ('[parameters.dea]\nnames = ["DEA"]', "parameters.dea.unit"),
        ('[parameters.dea]\nunit = "spoons"', "parameters.dea.unit"),
        ('[parameters.dea]\nunit = "µg/L"\npossible = [5, 1]', "parameters.dea"),
        ('[parameters.dea]\nunit = "µg/L"\nnaems = []', "parameters.dea.naems"),
        ('[parameters."De a"]\nunit = "µg/L"', "parameters.De a"),
        ('[parameters.zn]\nunit = "mg/L"', "parameters.zn.unit"),
        (
            '[parameters.a]\nunit = "m"\nnames = ["X"]\n[parameters.b1]\nunit = "m"\nnames = ["x"]',
            "parameters.b1.names",
        ),
        ('[validations.few]\nexpectation = "ExpectMiracles"', "validations.few.expectation"),
        ('[validations.few]\nexpectation = "ExpectColumnValuesToBeBetween"\nmaximum = 3', "validations.few"),
        (
            '[validations.few]\nexpectation = "ExpectColumnValuesToNotBeNull"\ncolumn = "valeu"',
            "validations.few.column",
        ),
        (
            '[validations.few]\nexpectation = "ExpectColumnValuesToNotBeNull"\nparameter = "zink"',
            "validations.few.parameter",
        ),
    ],
)
def test_a_wrong_declaration_names_its_key_and_stores_nothing(tmp_path, capsys, block, named):
    workspace = workspace_at(tmp_path, block)
    assert main(["-w", str(tmp_path), "run"]) == 2
    assert named in capsys.readouterr().err and not workspace.store.exists()
