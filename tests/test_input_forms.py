"""The same results in every form that a lab may save them, and the files that are refused."""

import gzip
import io
import zipfile
from datetime import datetime

import openpyxl
import pandas as pd
import pytest
import xlwt
from helpers import accepted, read, xlsx

from riverwq.reading.applying.stations import Station
from riverwq.reading.cells import containers
from riverwq.reading.plan import Context
from riverwq.reading.reader import read_file
from schemas.errors import FileRejectedError
from schemas.parameters import PARAMETERS
from schemas.sources import Source

HEADER = ["Station", "Date", "EC (µS/cm)", "Cl (mg/L)", "pH"]
ROWS = [["A", "2021-04-03", 450, 12.5, 7.1], ["B", "2021-04-23", 1200, None, 8.25]]
FRAME = pd.DataFrame(ROWS, columns=HEADER)
CSV = FRAME.to_csv(index=False)
EXPECTED = [
    ("A", "2021-04-03", "cl", 12.5, None),
    ("A", "2021-04-03", "ec", 450, None),
    ("A", "2021-04-03", "ph", 7.1, None),
    ("B", "2021-04-23", "ec", 1200, None),
    ("B", "2021-04-23", "ph", 8.25, None),
]


def saved(save):
    save(stream := io.BytesIO())
    return stream.getvalue()


def xls():
    book = xlwt.Workbook()
    sheet = book.add_sheet("results")
    for number, row in enumerate([HEADER, *ROWS]):
        for place, cell in enumerate(row):
            sheet.write(number, place, cell)
    return saved(book.save)


def zipped(**members):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


FORMS = {
    "csv": CSV,
    "tabs": CSV.replace(",", "\t"),
    "pipes": CSV.replace(",", "|"),
    "semicolons and decimal commas": FRAME.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "crlf": CSV.replace("\n", "\r\n"),
    "cr": CSV.replace("\n", "\r"),
    "no last line end": CSV.rstrip(),
    "utf-8 with a mark": CSV.encode("utf-8-sig"),
    "utf-16": CSV.encode("utf-16"),
    "windows-1252": CSV.encode("cp1252"),
    "titles": f"River lab results\nApril 2021, station list attached\n\n{CSV}",
    "padded title": f"Results;;;;\n;;;;\n{CSV.replace(',', ';')}",
    "sep line": f"sep=;\n{CSV.replace(',', ';')}",
    "empty rows": CSV.replace("\n", "\n\n,,,,\n"),
    "footer": f"{CSV}\nChecked by the lab\nEnd of report,,,,\n",
    "units row": "Station,Date,EC,Cl,pH\n,,mS/m,mg/L,-\nA,2021-04-03,45,12.5,7.1\nB,2021-04-23,120,,8.25\n",
    "capitals": CSV.replace("Station,Date", "STATION,DATE").replace("Cl (mg/L)", "CL (MG/L)"),
    "spaces": CSV.replace(",", " , "),
    "trailing separator": CSV.replace("\n", ",\n"),
    "index column": FRAME.to_csv(),
    "header repeated": "\n".join(CSV.splitlines()[index] for index in (0, 1, 0, 2)),
    "long": FRAME.melt(["Station", "Date"], var_name="Parameter").to_csv(index=False),
    "xlsx": xlsx(results=[HEADER, *ROWS]),
    "xlsx with real dates": xlsx(
        results=[HEADER, *([row[0], datetime.fromisoformat(row[1]), *row[2:]] for row in ROWS)]
    ),
    "several sheets": xlsx(notes=[["Read me"]], first=[HEADER, ROWS[0]], second=[["Title"], [], HEADER, ROWS[1]]),
    "xls": xls(),
    "ods": saved(lambda stream: FRAME.to_excel(stream, index=False, engine="odf")),
    "parquet": FRAME.assign(Date=pd.to_datetime(FRAME["Date"])).to_parquet(),
    "gzip": gzip.compress(CSV.encode()),
    "zip": zipped(**{"a.csv": CSV, "__MACOSX/._a.csv": b"\0\5", "certificate.pdf": b"%PDF-1.4"}),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_values(form):
    """By the reader alone, which is many times faster than with a store."""
    content = FORMS[form].encode() if isinstance(FORMS[form], str) else FORMS[form]
    readings = read_file(content, Context(Source(), PARAMETERS)).readings
    rows = readings.to_arrow().to_pylist()
    found = [
        (one["station_id"], str(one["sampled_at"].date()), one["parameter"], one["value"], one["censoring"])
        for one in rows
    ]
    assert sorted(found) == EXPECTED
    assert readings.is_open.all()


def test_windows_1251_and_a_named_encoding():
    assert accepted("Пункт;Дата;Хлориди\nВінниця;03.04.2021;12,5\n".encode("cp1251"))[0][0] == "Вінниця"
    assert accepted("station;date;cl\nŁódź;03.04.2021;12,5\n".encode("cp1250"), encoding="cp1250")[0][0] == "Łódź"


def test_rdb_keeps_river_water_and_its_remarks():
    lines = [
        "# a comment, with commas",
        "agency_cd\tsite_no\tsample_dt\tsample_tm\tmedium_cd\tr00608\tp00608\tr00095\tp00095",
        "5s\t15s\t10d\t5d\t3s\t1s\t12s\t1s\t12s",
        "USGS\t00000001\t2001-02-03\t10:30\tWS\t<\t0.02\t\t150",
        "USGS\t00000001\t2001-02-04\t10:30\tOAQ\t\t\t\t2",
    ]
    assert accepted("\n".join(lines)) == [
        ("USGS-00000001", "2001-02-03 10:30:00", "ec", 150, None),
        ("USGS-00000001", "2001-02-03 10:30:00", "nh4", pytest.approx(0.0258, abs=1e-4), "<"),
    ]


def test_an_excel_date_in_a_number_column_is_held():
    outcome = read(xlsx(results=[["station", "date", "no3"], ["A", datetime(2021, 4, 3), datetime(2021, 5, 8)]]))
    assert "spreadsheet turned" in outcome.held["hold_reason"].item()


def test_a_held_value_names_its_row_as_a_spreadsheet_would():
    outcome = read(f"Title\n\n{CSV}\nC,2021-04-25,1.2.3,,\n")
    assert outcome.held[["source_row", "source_column", "raw_value"]].values.tolist() == [[7, "EC (µS/cm)", "1.2.3"]]


def test_a_stations_file_is_recognised():
    stations = read("id;name;river;km;lat;lon\n01;Bridge;Avon;12,5;51,4;-2,6\n").contents.stations
    assert stations == [Station("01", "Bridge", "Avon", 12.5, 51.4, -2.6)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        ("\n\n", "empty"),
        (CSV.splitlines()[0], "no rows"),
        (f"{CSV}ERROR: INCOMPLETE DATA - THE RESULTS ARE NOT COMPLETE", "INCOMPLETE DATA"),
        ("<!DOCTYPE html><html><body>502 Bad Gateway</body></html>", "web page"),
        ('{"error": "quota"}', "JSON"),
        (b"%PDF-1.7 ...", "PDF"),
        (bytes(range(256)) * 4, "nor text"),
        (FORMS["xlsx"][:500], "cut off"),
        (FORMS["gzip"][:40], "cut off"),
        (FORMS["parquet"][:200], "cut off"),
        (gzip.compress(FORMS["gzip"]), "inside an archive"),
        ("a,b,c\n1,2,3\n", "no column is known as the station or the date"),
        ("station,cl\nA,3\n", "the date"),
        ('station,date,cl,note\nA,2021-04-03,1,"open\nB,2021-04-03,2,x\n', "quote"),
        ("station,date,pH,pH\nA,2021-04-03,7,8\n", "both 'pH'"),
        ("station,date,cl" + ",x" * 5000 + "\nA,2021-04-03,1\n", "limit is 5,000"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_a_file_that_cannot_be_understood_is_rejected_with_its_cause(content, cause):
    with pytest.raises(FileRejectedError, match=cause):
        read(content)


@pytest.mark.parametrize("pack", [gzip.compress, lambda content: zipped(**{"a.csv": content})])
def test_an_archive_past_the_unpacked_limit_is_refused(pack, monkeypatch):
    monkeypatch.setattr(containers, "MAX_UNPACKED_BYTES", 10_000)
    with pytest.raises(FileRejectedError, match="larger than the limit"):
        read(pack(b"0" * 20_000))


def test_a_sheet_with_a_far_off_cell_is_refused_before_it_is_loaded():
    book = openpyxl.Workbook()
    book.active["A1"], book.active["ZZ1000000"] = "station", 1
    with pytest.raises(FileRejectedError, match="stray cells"):
        read(saved(book.save))


@pytest.mark.parametrize(
    "name", ["~$lock.xlsx", ".DS_Store", "results.csv.part", "results.csv.crdownload", "Thumbs.db"]
)
def test_clutter_is_known_by_name(name):
    assert containers.is_clutter(name)
    assert not containers.is_clutter("results.csv")


def test_in_a_workbook_only_typed_cells_have_a_decimal_mark():
    def values(*cells):
        rows = [
            ["Station", "Date", "Cl"],
            *([name, "2021-04-03", cell] for name, cell in zip("ABCD", cells, strict=False)),
        ]
        return [row[3] for row in accepted(xlsx(results=rows))]

    assert values("1.450,5", "1.388", 1.234, 2.5) == [1450.5, 1388, 1.234, 2.5]
    assert values("1,450.5", "1,388", 1.234) == [1450.5, 1388, 1.234]
    with pytest.raises(FileRejectedError, match="1,388"):
        values("1,388", 2.5)
