"""Roles from contents, tables in several parts, loggers, and what a source's earlier files have settled."""

import io
import zipfile
from datetime import datetime, timedelta

import pytest
from helpers import accepted, read, stored, xlsx

from riverwq.reading import reader
from schemas.errors import FileRejectedError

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
