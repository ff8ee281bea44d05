"""How labs and databases name duplicates, replicates, fractions and stations. `|` stands for a line end."""

import pytest
from helpers import accepted, xlsx

from riverwq.reading.plan import Context
from riverwq.reading.reader import read_file
from schemas.errors import FileRejectedError
from schemas.parameters import PARAMETERS
from schemas.sources import Source

DAY = "2023-05-16"
LONG = "Station;Date;Parameter;Result;Unit"


def text(short):
    return short.replace("@", DAY).replace("|", "\n") + "\n"


def contents(short):
    return read_file(text(short).encode(), Context(Source(), PARAMETERS))


def fates(short):
    """By the reader alone: each result's station and value, or the rule that closes it."""
    readings = contents(short).readings.to_arrow().to_pylist()
    return " ".join(one["rule"] or f"{one['station_id']}:{one['parameter']}={one['value']:.4g}" for one in readings)


def test_a_duplicate_stands_only_where_the_first_sample_has_no_result():
    rows = "A DUP;@;11;5|A;@;10;|B rep 2;@;4;|B rep 1;@;3;"
    found = accepted(text(f"Station;Date;Cl;SO4|{rows}"))
    assert [(row[0], *row[2:4]) for row in found] == [("A", "cl", 10), ("A", "so4", 5), ("B", "cl", 3)]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        *((name, "Mill:cl=2") for name in ("Mill-dup", "MILL (Duplicate)", "Mill rep 2", "Mill_FD")),
        *((name, f"{name}:cl=2") for name in ("Mill split", "Weir DUP", "Millrep", "REP1", "Weir-FB")),
        ("Mill-FB", "quality_control"),
        ("DUP-1", "not_a_station"),
    ],
)
def test_a_sample_named_after_its_station(name, expected):
    assert fates(f"Station;Date;Cl|Mill;@;1|{name};@;2") == f"Mill:cl=1 {expected}"


def test_columns_of_replicates_are_averaged():
    wide = [["Station", "Date", "pH (Trial 1)", "pH (Trial 2)"], ["A", DAY, 7, 7.2]]
    long = [["Station", "Date", "Parameter", "Rep 1", "Rep 2"], ["B", DAY, "Cl", 10, 11]]
    assert [row[2:4] for row in accepted(xlsx(wide=wide, long=long))] == [("ph", 7.1), ("cl", 10.5)]


@pytest.mark.parametrize(
    ("header", "yes", "no", "expected"),
    [
        ("Filtered?", "Y", "N", "A:zn_dissolved=1 A:zn_total=2"),
        ("Field filtered", "True", "False", "A:zn_dissolved=1 A:zn=2"),
        ("Filtered", "T", "F", "A:zn=1 A:zn=2"),  # true and false, or total and filtered
    ],
)
def test_a_column_that_asks_whether_the_sample_was_filtered(header, yes, no, expected):
    assert fates(f"{LONG};{header}|A;@;Zinc;1;ug/L;{yes}|A;@;Zinc;2;ug/L;{no}") == expected


def test_a_total_in_a_filtered_sample_is_dissolved_unless_a_header_says_otherwise():
    assert fates(f"{LONG};Fraction|A;@;Total phosphorus;1;mg/L;Dissolved") == "A:tdp=1"
    assert fates("Station;Date;Filtered;Total zinc (ug/L)|A;@;yes;1") == "A:zn_total=1"


@pytest.mark.parametrize("form", ["QX_{}", "{}.QX"])
def test_a_word_in_most_headers_is_passed_over(form):
    header = ";".join(map(form.format, ["CREW", "NOTE", "PH", "CHLORIDE", "ZINC"]))
    assert fates(f"Station;Date;{header}|A;@;Ann;fine;7;20;1") == "A:ph=7 A:cl=20 no_unit"


def test_a_word_on_results_alone_may_name_another_water():
    short = "Station;Date;EFF_PH;EFF_TSS;EFF_ZINC|A;@;7;20;1"
    assert fates(short) == "A:eff_ph_no_unit=7 A:eff_tss_no_unit=20 A:eff_zinc_no_unit=1"
    ((_, plan),) = contents(short).plans
    lines = [(line.key, line.value, line.is_sure) for doubt in plan.doubts for line in doubt.suggestions]
    assert lines == [("EFF_PH", "PH", False), ("EFF_TSS", "TSS", False)]


@pytest.mark.parametrize(
    "short",
    [
        "Station;Date;Zn nM|A;@;1000",
        "Station;Date;Zn|A;@;1000 nM",
        "Station;Date;Parameter;Result;Miben|A;@;Zinc;1000;nM",
        "Station;Date;Parameter;Result;Miben|A;@;Zinc;1;uM",
    ],
)
def test_molar_units(short):
    assert fates(short) == "A:zn=65.38"


def test_a_year_and_its_day():
    readings = contents("Station;Year;DOY;Cl|A;2024;60;1|A;2023;60;1|A;2023;366;1").readings.to_arrow().to_pylist()
    assert [one["rule"] or str(one["sampled_at"].date()) for one in readings] == [
        "2024-02-29",
        "2023-03-01",
        "unreadable_date",
    ]


def test_a_column_for_each_station():
    short = "Date;Parameter;Unit;Mill;Weir|@;Cl;ug/L;1000;2000|@;pH;;7;6|@;SO4;mg/L;5;"
    assert fates(short) == "Mill:cl=1 Mill:ph=7 Mill:so4=5 Weir:cl=2 Weir:ph=6"
    assert "a column for each station: 'Mill', 'Weir'" in contents(short).notes[0]


@pytest.mark.parametrize("header", ["Min;Max", "Mill;Guideline", "Field;Lab", "Upstream;Effluent", "2022;2023"])
def test_columns_that_are_no_stations_are_not_taken_for_them(header):
    with pytest.raises(FileRejectedError):
        contents(f"Date;Parameter;Unit;{header}|@;Cl;mg/L;1;2|@;SO4;mg/L;4;3")


@pytest.mark.parametrize("results", [("1;2", "3;4"), ("1;2", "3;2")], ids=["a minimum and a maximum", "a limit"])
def test_columns_that_do_not_vary_like_stations_are_not_taken_for_them(results):
    with pytest.raises(FileRejectedError):
        contents(f"Date;Parameter;Unit;Xa;Xb|@;Cl;mg/L;{results[0]}|2023-06-16;Cl;mg/L;{results[1]}")


@pytest.mark.parametrize(
    "short",
    ["Station;Water year;DOY;Cl|A;2023;300;1", "Station;Year;DOY;Cl|A;2023;0;1", "Station;Year;DOY;Cl|A;2023;12.5;1"],
)
def test_a_day_of_the_year_that_may_be_counted_otherwise_is_refused(short):
    with pytest.raises(FileRejectedError, match="the date"):
        contents(short)


def test_a_spot_at_the_station_is_not_the_station():
    assert fates("Sample point name;Sample location;Date;Cl|Mill;B;@;1") == "Mill:cl=1"


def test_an_id_in_one_word_is_not_outdone_by_other_ids():
    rows = "|".join(f"012-3;2023-05-{day};M{day % 3};{day}" for day in range(10, 19))
    assert fates(f"Vannlokalitetskode;Prøvetakingstidspunkt;MetodeID;Cl|{rows}").startswith("012-3:cl=10 ")


def test_a_column_that_follows_the_parameter_is_not_the_station():
    rows = "|".join(f"{day};{name};1.5" for day in ("@", "2023-06-16") for name in ("Cl;none yet", "Zinc;acid"))
    with pytest.raises(FileRejectedError, match="no column is known as the station"):
        contents(f"Date;Parameter;Xyz;Result|{rows}")


def test_a_sheet_that_lists_analytes_is_passed_over():
    results = [["Station", "Date", "Cl"], ["A", DAY, 1]]
    analytes = [["Analyte", "Xa", "Xb"], ["Chloride", 2, 24], ["Zinc", 3, 7]]
    found = read_file(xlsx(results=results, analytes=analytes), Context(Source(), PARAMETERS))
    assert len(found.readings) == 1
    assert "not read: sheet 'analytes'" in found.notes[-1]
