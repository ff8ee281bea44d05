"""Roles from contents, tables in several parts, loggers, and what a source's earlier files have settled."""

import io
import zipfile
from datetime import datetime, timedelta

import pandas as pd
import pytest
from helpers import accepted, read, stored, xlsx

from riverwq.reading import reader
from riverwq.reading.plan import Context
from schemas.errors import FileRejectedError
from schemas.parameters import PARAMETERS
from schemas.sources import Source

DAYS = ("2023-04-18", "2023-05-16")


def lines(*rows):
    return "\n".join([*rows, ""])


def logged(steps, minutes=15):
    return [f"{datetime(2023, 5, 16) + timedelta(minutes=minutes * step)},{400 + step}" for step in range(steps)]


@pytest.mark.parametrize(
    "header", ["ESTACIONES,Data Acquisition Time", "Hely,phenomenonTime", "Παρατηρητήριο,End Date"]
)
def test_a_station_and_a_date_under_new_words(header):
    outcome = read(lines(f"{header},pH", *(f"{station},{day},7.5" for station in ("Mill", "Weir") for day in DAYS)))
    assert [row[:2] for row in outcome.rows] == [(station, day) for station in ("Mill", "Weir") for day in DAYS]
    assert f"station: {header.split(',')[0]} (" in outcome.delivery.read_as


def test_a_long_table_with_no_known_header():
    results = ("Chloride,30.5,mg/L", "EC,45,mS/m")
    rows = [f"{station},{day},{result}" for station in "AB" for day in DAYS for result in results]
    found = accepted(lines("Hely,Mikor,Mit,Mennyi,Miben", *rows))
    assert (len(found), found[:2]) == (8, [("A", DAYS[0], "cl", 30.5, None), ("A", DAYS[0], "ec", 450, None)])


def test_the_station_is_the_column_with_fixed_coordinates():
    rows = [f"Ann,Mill,51.1,-2.1,{DAYS[0]},7", f"Bob,Mill,51.1,-2.1,{DAYS[1]},7", f"Ann,Weir,51.2,-2.3,{DAYS[1]},7"]
    assert {row[0] for row in accepted(lines("Ki,Hely,Lat,Lon,Date,pH", *rows))} == {"Mill", "Weir"}


def test_an_id_that_differs_in_every_row_is_not_the_station():
    rows = [f"{point},{day},{name},7" for point in ("P1", "P2") for day in DAYS for name in ("pH", "Oxygen")]
    content = lines("id,samplingPoint.notation,Date,Parameter,Result", *(f"r{n},{row}" for n, row in enumerate(rows)))
    assert {row[0] for row in accepted(content)} == {"P1", "P2"}


def test_a_way_of_sampling_is_not_the_station():
    rows = [f"{'WADING' if number else 'BRIDGE'},S{number},{day},7" for number in range(5) for day in DAYS]
    found = accepted(lines("Sample Location,Organization Site Code,Date,pH", *rows))
    assert {row[0] for row in found} == {"S0", "S1", "S2", "S3", "S4"}


def test_directions_to_a_station_are_not_its_id():
    content = lines("Site Name,Location,Lat,Lon", "Mill,It is under the old bridge on the road to town.,51.1,-2.1")
    assert [station.station_id for station in read(content).contents.stations] == ["Mill"]


def test_stations_that_may_be_one_are_told():
    outcome = read(lines("Station,Date,pH", *(f"{station},{DAYS[0]},7" for station in ("Mill", "Ｍｉｌｌ", "mill."))))
    assert [station.station_id for station in outcome.contents.stations] == ["Mill", "mill."]
    assert "'Mill' and 'mill.' are taken as two stations" in outcome.delivery.message


def test_the_filled_one_of_two_dates_is_taken():
    content = lines("Station ID|Start Date|Start Time|End Date|End Time|pH", "7|||05/16/2023|14:35|7.9")
    assert accepted(content) == [("7", "2023-05-16 14:35:00", "ph", 7.9, None)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lines("Station,Eleje,Vége,pH", f"A,{DAYS[0]},{DAYS[1]},7"), "'Eleje' and 'Vége' could each be the date"),
        (
            lines("Hely,Folyó,Date,pH", *(f"{a},{b},{day},7" for a in "AB" for b in "XY" for day in DAYS)),
            "could each be the station",
        ),
        (lines("Station,Date,Parameter,Egy,Más", f"A,{DAYS[0]},pH,7.1,7.2", f"A,{DAYS[1]},pH,7.3,7.4"), "be the value"),
        (lines("Station,Date Station Opened,pH", "A,1990-01-01,7"), "another day than that of sampling"),
        (lines("Parameter / Date;13. Mai 24;21. Mai 24", "E. coli;64;80", "pH;7;8"), "known as the station"),
        (lines("Name,2025.03,2025.03,2025.04,2025.04", "Name,pH,DO,pH,DO", "Mill,7,9,8,10"), "across the columns"),
        (lines("Time  Temp  pH", "", *["080000  22.75  7.1"] * 20), "lined up with spaces"),
        (lines("Station,Date,pH", f"A,{DAYS[0]},"), "all empty"),
        (lines("Station,Date,Result,Unit", f"A,{DAYS[0]},3,mg/L"), "which parameter 'Result' is of"),
    ],
    ids=lambda text: text[:24],
)
def test_a_refusal_gives_the_true_cause(content, cause):
    with pytest.raises(FileRejectedError, match=cause):
        read(content)


def test_a_file_with_only_total_phosphorus_has_a_value():
    assert accepted(lines("Station,Date,Total phosphorus", f"A,{DAYS[0]},0.2")) == [("A", DAYS[0], "tp", 0.2, None)]


def test_a_certificate_with_a_column_for_each_sample():
    content = lines("Site,,Mill,Weir", f"Date,,{DAYS[0]},{DAYS[1]}", "Analyte,Unit,,", "Chloride,mg/L,30,<1")
    assert accepted(content) == [("Mill", DAYS[0], "cl", 30, None), ("Weir", DAYS[1], "cl", 1, "<")]


def test_samples_and_results_on_two_sheets_beside_notes_and_stations():
    outcome = read(
        xlsx(
            about=[["Prepared by", "The lab"], ["Version", "2"]],
            sites=[["Station", "Name", "Latitude", "Longitude"], ["A", "Mill", 51.1, -2.1]],
            samples=[["Sample code", "Station", "Date"], ["S1", "A", DAYS[0]], ["S2", "A", DAYS[1]]],
            results=[["Sample code", "Parameter", "Result"], ["S2", "Chloride", 31], ["S1", "Chloride", 30]],
        )
    )
    assert outcome.rows == [("A", DAYS[0], "cl", 30, None), ("A", DAYS[1], "cl", 31, None)]
    assert [station.name for station in outcome.contents.stations] == ["Mill"]


def test_results_beside_a_member_of_metadata():
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr("methods.csv", lines("Parameter,Method,Unit", "Chloride,IC,mg/L"))
        archive.writestr("readme.txt", "Results of May.\n")
        archive.writestr("results.csv", lines("Station,Date,Chloride", f"A,{DAYS[0]},30"))
    assert accepted(stream.getvalue()) == [("A", DAYS[0], "cl", 30, None)]


@pytest.mark.parametrize("title", ["Site: Mill", "Site name,Mill", '"Plot Title: Mill"'])
def test_a_loggers_export_is_a_series_of_the_site_above_its_header(title):
    standing = read(lines(title, "Date Time,SpCond (uS/cm)", *logged(30))).standing
    assert standing[["station_id", "parameter", "is_series"]].values.tolist() == [["Mill", "ec", True]] * 30


def test_daily_results_of_a_lab_are_samples():
    assert not read(lines("Site: Mill", "Date,Chloride", *logged(30, minutes=1440))).standing["is_series"].any()


def test_a_loggers_short_file_is_a_series_like_its_earlier_ones():
    first, second = (lines("Site: Mill", "Date Time,EC", *rows) for rows in (logged(30), logged(33)[30:]))
    assert list(stored(first, second).standing["is_series"]) == [True] * 33


def test_an_earlier_file_settles_the_order_of_day_and_month():
    first, second = (lines("Station,Date,Cl", f"A,{day},30") for day in ("04/18/2023", "05/01/2023"))
    outcome = stored(first, second)
    assert [row[1] for row in outcome.rows] == ["2023-04-18", "2023-05-01"]
    assert "earlier files" in outcome.delivery.message


def test_an_earlier_file_settles_the_decimal_mark():
    first, second = lines("Station;Date;EC", f"A;{DAYS[0]};1,045.5"), lines("Station;Date;EC", f"A;{DAYS[1]};1,234")
    assert [row[3] for row in stored(first, second).rows] == [1045.5, 1234]


def test_an_earlier_file_settles_the_station():
    first = lines("Ki,Hely,Date,pH", *(f"Ann,{station},{day},7" for station in ("Mill", "Weir") for day in DAYS))
    second = lines("Ki,Hely,Date,pH", "Bob,Mill,2023-06-20,8")
    with pytest.raises(FileRejectedError, match="could each be the station"):
        read(second)
    assert ("Mill", "2023-06-20", "ph", 8, None) in stored(first, second).rows


def test_a_file_with_more_results_than_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(reader, "MAX_READINGS", 3)
    assert len(accepted(lines("Station,Date,Cl,pH", f"A,{DAYS[0]},30,7", f"B,{DAYS[0]},30,"))) == 3
    with pytest.raises(FileRejectedError, match="4 results, and the limit is 3"):
        read(lines("Station,Date,Cl,pH", f"A,{DAYS[0]},30,7", f"B,{DAYS[0]},30,7"))


def numbered_within_rivers(header):
    rows = [f"{river}-1,1,2021-0{month}-06,{month}" for river in ("AVO", "TAW", "EXE") for month in (1, 2)]
    return "\n".join([f"{header},Stasjon,Dato,Ca mg/l", *rows, ""])


def test_a_number_within_each_river_is_not_the_station():
    assert {row[0] for row in accepted(numbered_within_rivers("Lokalitets-ID"))} == {"AVO-1", "TAW-1", "EXE-1"}
    with pytest.raises(FileRejectedError, match="'Stasjon' and 'Xyz ID' could each be the station"):
        read(numbered_within_rivers("Xyz ID"))


def test_nothing_is_sampled_by_bottle_every_five_minutes():
    times = pd.date_range("2021-01-06 01:00", periods=30, freq="5min")
    table = pd.DataFrame({"Station": "A", "Date": times, "pH": 7.1, "TSS mg/L": 4})
    assert read(table.to_csv(index=False)).readings["is_series"].all()


def test_a_sample_with_a_start_and_an_end_is_dated_by_its_start():
    rows = accepted("Station,Collection_A_Start,Collection_A_End,pH\nA,2021-01-06,2021-01-07,7\n")
    assert rows == [("A", "2021-01-06", "ph", 7, None)]


def contents_of(content, **source):
    """By the reader alone, which is many times faster than with a store."""
    data = content.encode() if isinstance(content, str) else content
    return reader.read_file(data, Context(Source(**source), PARAMETERS))


def placed(content, **source):
    """Each result's station and time, or the rule that holds it."""
    readings = contents_of(content, **source).readings.to_arrow().to_pylist()
    return [one["rule"] or f"{one['station_id']} {one['sampled_at']:%Y-%m-%d %H:%M}" for one in readings]


@pytest.mark.parametrize(
    ("header", "row", "expected"),
    [
        ("titik_sampel,periode_data,bulan_sampling", "A,2023,5", "A 2023-05-01 00:00"),
        ("Site,Survey year,Survey month,Survey day", "A,2023,May,16", "A 2023-05-16 00:00"),
        ("Site,Date (dd/mm/yyyy)", "A,05/16/2023", "A 2023-05-16 00:00"),
        ("Site,Date (yyyy-mm-dd)", "A,5/16/2023", "A 2023-05-16 00:00"),
        ("Site,Date", "A,2023年5月16日", "A 2023-05-16 00:00"),
        ("Site,Date", "A,20230516 0930", "A 2023-05-16 09:30"),
        ("Site,Date", "A,16.05.2023 09.30.00 +02:00", "A 2023-05-16 09:30"),
        ("Site,Abc,Xyz", "A,5/16/2023,5/16/2023 9:30", "A 2023-05-16 09:30"),
        ("Site,Date,Time", "A,2023-05-16,morning", "A 2023-05-16 00:00"),
        ("Site,Date,Time,Xyz", "A,2023-05-16,2:30,PM", "A 2023-05-16 14:30"),
        ("Site,Date,Hour,Minute", "A,2023-05-16,14,5", "A 2023-05-16 14:05"),
        ("Report date: 2023-06-01\nDate sampled: 2023-05-16\nSite,Date tested", "A,2023-05-19", "A 2023-05-16 00:00"),
        ("Date sampled: 2023-05-16\nSite,Date", "A,2023-05-19", "A 2023-05-19 00:00"),
    ],
)
def test_the_time_of_sampling_is_put_together(header, row, expected):
    assert placed(f"{header},pH\n{row},7\n") == [expected]


@pytest.mark.parametrize("content", ["Date: 2023-06-01\nSite,pH\nA,7", "Site,HUC 8,pH\nA,19020302,7"])
def test_neither_a_reports_date_nor_a_code_dates_a_sample(content):
    with pytest.raises(FileRejectedError, match="no column is known as the date"):
        contents_of(content)


def test_sheets_of_stations_instructions_and_methods_stand_beside_the_results():
    header = ["Site", "Analyte", "Result", "Unit"]
    book = xlsx(
        Results=[["Date", *header], ["2023-05-16", "A", "Chloride", 30, "mg/L"]],
        Stations=[["Station", "Latitude", "State", "East", "North"], ["A", 39.1, "CO", 1.5, 2.5]],
        Help=[header, ["From the list", "Chloride", "Leave it empty for a non-detect", "mg/L"]],
        Methods=[["ID", "Name"], ["300.0", "Ion chromatography"]],
    )
    assert placed(book) == ["A 2023-05-16 00:00"]
    assert [(one.station_id, one.latitude) for one in contents_of(book).stations] == [("A", 39.1)]


def test_a_column_that_is_mostly_empty_does_not_name_the_parameters():
    rows = [f"A,2023-05-16,{name},{alias},5,mg/L" for name, alias in (("Xylol", ""), ("Cl", "Chloride"), ("SO4", ""))]
    readings = contents_of("\n".join(["Site,Date,Abc,Xyz,Value,Unit", *rows])).readings
    assert readings.to_arrow()["parameter"].to_pylist() == ["xylol", "cl", "so4"]


def test_one_name_on_two_rivers_is_held_until_the_source_confirms_it():
    places = [("Source", "River Avon"), ("Source", "River Taw"), ("Mill", "River Exe"), ("Mill", "Exe")]
    content = "\n".join(["Site,Xyz,Date,pH", *(f"{site},{river},2023-05-16,7" for site, river in places)])
    assert placed(content) == [*["unclear_station"] * 2, *["Mill 2023-05-16 00:00"] * 2]
    assert "unclear_station" not in placed(content, columns={"Site": "station"})


def test_one_stations_results_are_not_taken_for_the_ids_of_stations():
    rows = ["2023-05-16,Chloride,mg/L,3,4", "2023-05-16,pH,,7,7.1", "2023-06-16,Chloride,mg/L,3,5"]
    with pytest.raises(FileRejectedError):
        contents_of("\n".join(["Date,Parameter,Unit,Mill,Weir", *rows]))


def test_numbers_that_recur_are_not_taken_for_the_station_beside_better_names():
    visits = [("Mill", 10), ("Weir", 10), ("Ford", 11)]
    rows = [f"{site},2023-05-16 {hour}:00,{name},3.5,1" for site, hour in visits for name in ("Cl", "SO4")]
    with pytest.raises(FileRejectedError, match="'Xyz' and 'Cut' could each be the station"):
        contents_of("\n".join(["Xyz,Date,Analyte,Result,Cut", *rows]))


def test_a_sheet_with_a_column_for_each_station_is_refused_as_such():
    with pytest.raises(FileRejectedError, match="a column for each station"):
        contents_of(xlsx(BOD=[["Date", "Mill", "Weir"], ["2023-05-16", 1.5, 2.5]]))


@pytest.mark.parametrize("day", ["5/30/1984", "1984-05-30"])
def test_a_second_column_of_dates_gives_the_times(day):
    rows = [f"QS,{day},5/30/1984 9:10,27.5", f"QS,{day},5/30/1984 15:00,32.5"]
    found = accepted(lines("Site,Sample_Date,DateTime,EC", *rows))
    assert [(row[1], row[3]) for row in found] == [("1984-05-30 09:10:00", 27.5), ("1984-05-30 15:00:00", 32.5)]


@pytest.mark.parametrize(("header", "moment"), [("Received", "2023-05-16 15:00"), ("Stamp", "2023-05-17 15:00")])
def test_another_events_time_is_not_the_samples(header, moment):
    assert accepted(lines(f"Site,Date,{header},EC", f"QS,2023-05-16,{moment},27.5"))[0][1] == "2023-05-16"


def test_coordinates_under_unknown_headers_are_not_the_value():
    places = {"Mill": "532.6,5394.4", "Weir": "540.1,5391.2"}
    rows = [f"{name},{at},2023-05-{day},pH,7.{day}" for name, at in places.items() for day in range(11, 17)]
    assert accepted(lines("Hely,Kelet,Eszak,Date,Parameter,Mennyi", *rows))[0] == (
        "Mill",
        "2023-05-11",
        "ph",
        7.11,
        None,
    )


def test_a_nearly_empty_column_is_not_the_station_whatever_its_header():
    rows = [
        f"{name},{'lab' * (day == 20 and name == 'Weir')},2023-05-{day},7"
        for name in ("Mill", "Weir")
        for day in range(11, 25)
    ]
    assert {row[0] for row in accepted(lines("Hely,Location,Date,pH", *rows))} == {"Mill", "Weir"}


def test_days_that_differ_only_in_the_months_name_are_not_the_same():
    assert accepted(lines("Site,Date,Stamp,EC", "QS,16 May 2023,16 June 2023 15:00,27.5"))[0][1] == "2023-05-16"
    with pytest.raises(FileRejectedError, match="could each be the date"):
        read(lines("Site,Mikor,Meddig,EC", "QS,16 May 2023,16 June 2023,27.5"))
