"""Layouts and spellings in which a value could be taken for another."""

import pytest
from helpers import accepted, read, xlsx

from schemas.errors import FileRejectedError
from schemas.parameters import CODES

DAY = "2024-03-18"


def table(header, *rows):
    """@ stands for a station and a date."""
    return "\n".join([f"Station,Date,{header}", *(row.replace("@", f"A,{DAY}") for row in rows), ""])


def spelled(rows):
    """The values of the 19 core parameters."""
    return " ".join(f"{code}={sign or ''}{value:.4g}" for _, _, code, value, sign in rows if code in CODES)


def found(content):
    return spelled(accepted(content))


HEADERS = [
    ("Nitrate as NO3-N (mg/L)", "no3=4.427"),
    ("Ammonia (mg/L as NH3-N)", "nh4=1.288"),
    ("Phosphate as PO4-P", "po4=3.066"),
    ("Sulfate (mg/L S)", "so4=2.996"),
    ("Nitrate (mg N-NO3/L)", "no3=4.427"),
    ("Nitrate [mg{NO3}/L]", "no3=1"),
    ("Ammonium mg NH4+/L", "nh4=1"),
    ("Ca (me/l)", "ca=20.04"),
    ("BOD5 (mg/L O2)", "bod5=1"),
    ("Nitrógeno amoniacal", "nh4=1.288"),
    ("Азот амонійний", "nh4=1.288"),
    ("Reactive Phosphorus as P", "po4=3.066"),
    ("Total Dissolved Solids @180°C", "tds=1"),
    ("Bicarbonate Alkalinity as CaCO3", "hco3=1.219"),
    ("NO3-N + NO2-N", "no3=4.427"),
    ("EC uS", "ec=1"),
    ("Nitrate (?g/L)", ""),
    ("Total Phosphate", ""),
    ("Na%", ""),
]


def test_headers():
    """In one file, with a station for each header, so that each is read as if alone."""
    sheets = {f"s{at}": [["Station", "Date", header, "Cl"], [header, DAY, 1]] for at, (header, _) in enumerate(HEADERS)}
    rows = accepted(xlsx(**sheets))
    assert [(header, spelled(row for row in rows if row[0] == header)) for header, _ in HEADERS] == HEADERS


LONG = "Parameter,Result,Unit"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        # Whose sign it is.
        (table("Fe,Fe flag,NO3", "@,0.1,<,5"), "no3=5"),
        (table("NO3,Fe flag,Fe", "@,5,<,0.1"), "no3=5"),
        (table("NO3,<,Fe", "@,1,<,0.1"), "no3=1"),
        (table("NO3,<,Comment", "@,1,<,muddy"), "no3=<1"),
        # Rows around the header.
        (table("PO4,EC", "EQL,,1,1", "Guideline,,2,3", "Units,,ug/L,mS/m", "@,50,45"), "ec=450 po4=0.05"),
        (table("PO4", ",,ug/L", "Guideline,,n/a", "@,50"), "po4=0.05"),
        (table("Nitrate,Phosphate", ",,ug/L,mg/L", ",,as N,as P", "@,1000,1"), "no3=4.427 po4=3.066"),
        (table("Flow", ",,MGD", "@,45"), ""),
        (",,Cations (meq/L),,\n" + table("Ca,Mg,pH", "@,2,1,7"), "ca=40.08 mg=12.15 ph=7"),
        ("Site,Mill,Date,18/03/2024,Temp,12\n" + table("Cl", "@,7"), "cl=7"),
        ("Results in mg/L except metals (µg/L)\n" + table("Cl,Pb", "@,300,4"), "cl=300"),
        (table("Cl (mg/L),SO4,Na", ",,IC,EPA 300.0,Sodium", "@,30,40,5"), "cl=30 na=5 so4=40"),
        (table("Cl,SO4", "A,,n/s,n/s", "@,30,40"), "cl=30 so4=40"),
        (table("Cl,SO4", "@,30,40", "Checked by:,Date:,JS,", "Units,,mg/L,mg/L"), "cl=30 so4=40"),
        # Columns of units.
        (table("Ca,pH,Na,Units", "@,2,7,1,meq/L"), "ca=40.08 na=22.99 ph=7"),
        (table("Parameter,Result,Mértékegység", "@,Nitrate,1,mg N/L"), "no3=4.427"),
        (table(f"{LONG},LOD (ug/L)", "@,NO2,ND,mg/L,5"), "no2=<0.005"),
        (table(f"{LONG},RL", "@,NO2,ND,mg/L,5 ug/L"), "no2=<0.005"),
        # Non-detects.
        (table(f"{LONG},Lab Qualifier", '@,Cl,1,mg/L,"H,U"', "@,SO4,2,mg/L,UJ"), "cl=<1 so4=<2"),
        (table(f"{LONG},Censored", "@,Cl,1,mg/L,TRUE", "@,SO4,2,mg/L,FALSE"), "cl=<1 so4=2"),
        (table(f"{LONG},Detect_Flag", "@,Cl,1,mg/L,N", "@,SO4,2,mg/L,Y"), "cl=<1 so4=2"),
        (table("Parameter,Result,Result Value", "@,Cl,<0.5,0.5"), "cl=<0.5"),
        (table("Cl,SO4", "@,ND (0.05),ND<2"), "cl=<0.05 so4=<2"),
        (table("Cl,Remark,SO4,Remark", "@,30,2 m deep,31,Left"), "cl=30 so4=31"),
        # What a row is of.
        (table("Parameter code,Test name,Result", "@,W1337,Chloride,30"), "cl=30"),
        (table("Parameter,Parameter,Result", "@,Cl,,7"), "cl=7"),
        (table("Test,Parameter,Result", "@,pH,,7"), "ph=7"),
        (table("LA,CE,CE (mS/m)", "@,0.3,0.4,45"), "ec=450"),
        (table(f"Test,{LONG}", "@,Alkalinity,Carbonate,5,mg/L", "@,Anions,Chloride,4,mg/L"), "cl=4"),
        (table(f"{LONG},Fraction", "@,Ca,1,mg/L,Suspended", "@,Ca,50,mg/L,T", "@,Ca,40,mg/L,D"), "ca=40"),
        (table("Parameter,Result,Fraction", "@,Calcium (mg/L),50,Total", "@,Calcium (mg/L),40,Dissolved"), "ca=40"),
        (table(f"{LONG},Fraction", "@,NO3,5,mg/L,N"), "no3=5"),
        (table("Cl,Matrix", "@,900,Soil", "@,40,Water"), "cl=40"),
        (table("Cl", "@,40", f"Mean,{DAY},41", f"-do-,{DAY},42"), "cl=40"),
        (table("Depth,O2", "@,-5,3", "@,-0.5,9"), "o2=9"),
        (table("EC,Ca,Mg,Na+K,HCO3,Cl,SO4", "@,414,2.22,1.38,0.63,3.22,0.5,0.48"), "ec=414"),
    ],
)
def test_layouts(content, expected):
    assert found(content) == expected


def test_a_qualifier_that_is_not_known_is_held_and_told():
    outcome = read(table(f"{LONG},Flag", "@,Cl,1,mg/L,X"))
    assert list(outcome.held["hold_rule"]) == ["unknown_mark"]
    assert "'X' are not known" in outcome.contents.notes[0]


def test_a_result_with_no_date_is_held_even_under_the_header():
    assert list(read(table("Cl", "A,,5", ",,", "@,7")).held["hold_rule"]) == ["unreadable_date"]


@pytest.mark.parametrize(
    ("header", "cells", "expected"),
    [
        ("Date (yy/mm/dd)", "24/03/18", DAY),
        ("Date", "18.03.2024 р.", DAY),
        ("Date", "18 de março de 2024", DAY),
        ("Date", "18/03/2024 0930", f"{DAY} 09:30:00"),
        ("Date,Time", f"{DAY},2:30P", f"{DAY} 14:30:00"),
        ("Date,Time", f"{DAY},2:30 p. m.", f"{DAY} 14:30:00"),
        ("Date,Sampled Date", f"2024-04-02,{DAY}", DAY),
        ("Year,Month,Date", "2024,3,18", DAY),
    ],
)
def test_dates(header, cells, expected):
    assert accepted(f"Station,{header},Cl\nA,{cells},1\n")[0][1] == expected


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (table("NO3,Cl", "@,5,70", "STATION,DATE,Cl,NO3", "@,70,5"), "row 3 starts a second table"),
        (table("NO3", ",,mg/L", "@,5", "Station,Date,NO3", ",,ug/L", "@,5000"), "row 5 starts a second table"),
        (table("NO3,Station,Date,Cl", "@,5,B,2024-04-18,70"), "second table beside"),
        (table("NO3", "@,5", '",2024-04-18,7', '",2024-05-18,8'), "row 3 has a quote"),
        (table("NO3", "@,5", '"Mill,2024-04-18,7'), "row 3 has a quote"),
        (table("Cl", "A,Mar 18,1"), "none of its dates"),
        (table("Cl", "A,03.04.2021,1", "A,03.25.2021,1"), "date_order"),
        (table("EC", "@,1.250", "B,2024-03-19,980"), "decimal"),
        (xlsx(A=[["Station", "Date", "Cl"], ["A", DAY, 0.05]], formats=[("C2", '"<"0.00')]), "number format"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "workbook",
)
def test_what_is_ambiguous_is_rejected(content, cause):
    with pytest.raises(FileRejectedError, match=cause):
        read(content)


def test_unknown_headers_are_known_by_their_contents():
    assert found(f"Station,River,Wann,Stoff,Zahl\nA,Avon,{DAY},Chlorid,5\n") == "cl=5"


def test_a_merged_heading_is_for_each_of_its_columns():
    rows = [["Station", "Date", "Temperature (°C)", None, "Ca", "Mg"], [None, None, "Air", "Water", "meq/L"]]
    content = xlsx(A=[*rows, ["A", DAY, 31, 18, 2, 1]], merged=["C1:D1", "E2:F2"])
    assert found(content) == "ca=40.08 mg=12.15 water_temp=18"


def test_a_sheet_for_each_station():
    content = xlsx(A=[["Date", "pH"], [DAY, 7]], B=[["Date", "pH"], [DAY, 7.4]])
    with pytest.raises(FileRejectedError, match="each station has a sheet"):
        read(content)
    assert [(row[0], row[3]) for row in accepted(content, station="{sheet}")] == [("A", 7), ("B", 7.4)]


def test_a_list_of_stations_loses_no_row_above_a_dated_one():
    content = 'station,group,former id,closed\nMill,"upland; spawning",Old,\nWeir,,,2020-06-30\n'
    assert len(read(content).contents.stations) == 2


@pytest.mark.parametrize("cells", ["ND,ND", "<0.1,<2", "ND,<2"])
def test_a_first_row_of_non_detects_with_no_date_is_held(cells):
    outcome = read(table("NH4,BOD5", f"B,,{cells}", "@,0.2,3"))
    assert list(outcome.held["raw_value"]) == cells.split(",")
    assert spelled(outcome.rows) == "bod5=3 nh4=0.2"


def test_a_slip_after_a_number_does_not_become_a_parameter():
    outcome = read(table("Parameter,Result,Unit", "@,Caffeine,1O,ng/L", "@,Atrazine,2 ug/L,", "@,Chloride,5,mg/L"))
    assert outcome.held[["parameter", "rule"]].to_numpy().tolist() == [["caffeine", "unknown_unit"]]
    assert len(outcome.rows) == 2
