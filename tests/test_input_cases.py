"""What a value means, however it is written."""

import pytest
from helpers import accepted, read

from riverwq.reading.plan import Context
from riverwq.reading.reader import read_file
from schemas.errors import FileRejectedError
from schemas.parameters import PARAMETERS
from schemas.sources import Source


def cell(header, text):
    return f"station;date;{header}\nA;2021-04-03;{text}\n"


def long(*lines, header="parameter,value,unit"):
    return "\n".join([f"station,date,{header}", *(f"A,2021-04-03,{line}" for line in lines), ""])


def values(content, **source):
    return [row[2:] for row in accepted(content, **source)]


def near(code, value, censoring=None):
    return code, pytest.approx(value, rel=2e-3), censoring


def held(content, **source):
    readings = read(content, **source).held
    return list(zip(readings["hold_rule"], readings["hold_reason"], strict=True))


def converted(content):
    """By the reader alone, which is many times faster than with a store."""
    readings = read_file(content.encode(), Context(Source(), PARAMETERS)).readings.to_arrow().to_pylist()
    return [(one["parameter"], one["value"], one["censoring"]) for one in readings if not one["outcome"]]


def time_of(content):
    readings = read_file(content.encode(), Context(Source(), PARAMETERS)).readings
    return str(readings.numbers["sampled_at"][0].item()).removesuffix(" 00:00:00")


@pytest.mark.parametrize(
    ("header", "text", "code", "value"),
    [
        ("Nitrate (mg/L as N)", "5.0", "no3", 22.13),
        ("NO₃-N (mg/L)", "5.0", "no3", 22.13),
        ("no3_n_mg_l", "5.0", "no3", 22.13),
        ("Nitrate [mgN/L]", "5.0", "no3", 22.13),
        ("Nitrate as N (ug/L)", "5000", "no3", 22.13),
        ("NO2-N", "1", "no2", 3.2845),
        ("Ammonia as N", "1", "nh4", 1.2879),
        ("Ammoniacal nitrogen mg/l", "1", "nh4", 1.2879),
        ("PO4-P", "1", "po4", 3.0662),
        ("EC (mS/m)", "45", "ec", 450),
        ("EC (dS/m)", "0.45", "ec", 450),
        ("EC [mS/cm]", "0.45", "ec", 450),
        ("Conductivity umho/cm", "450", "ec", 450),
        ("EC [µS/cm]", "450", "ec", 450),
        ("EC [μS cm⁻¹]", "450", "ec", 450),
        ("EC", "45 mS/m", "ec", 450),
        ("EC at 20 °C (uS/cm)", "400", "ec", 446.4),
        ("Calcium (meq/L)", "2", "ca", 40.08),
        ("Ca2+ (mmol/L)", "2", "ca", 80.16),
        ("Flow (ft3/s)", "100", "discharge", 2.83168),
        ("Temperature (°F)", "50", "water_temp", 10),
        ("p00095", "450", "ec", 450),
        ("  DISSOLVED   oxygen ", "8", "o2", 8),
        ("БСК5, мгО2/дм3", "2,5", "bod5", 2.5),
    ],
)
def test_names_and_units_give_the_stored_value(header, text, code, value):
    assert converted(cell(header, text)) == [near(code, value)]


@pytest.mark.parametrize(
    ("header", "code"),
    [
        ("Total nitrogen", "tn"),
        ("Total phosphorus", "tp"),
        ("Calcium hardness", "calcium_hardness_no_unit"),
        ("Air temperature", "air_temperature_no_unit"),
        ("COD", "cod"),
        ("BOD20", "bod20_no_unit"),
        ("E. coli", "ecoli"),
        ("As t (µg/L)", "as_total"),
    ],
)
def test_other_things_are_kept_apart_from_what_they_resemble(header, code):
    assert converted(cell(f"cl;{header}", "40;7")) == [near("cl", 40), near(code, 7)]


def test_the_same_nitrate_twice_is_one_value():
    outcome = read(long("Nitrate,5.0,mg/L as N", "Nitrate,22.1,mg/L as NO3"))
    assert list(outcome.standing["value"]) == [pytest.approx(22.13, abs=0.04)]
    assert list(outcome.readings["outcome"]).count("accepted") == 1


DETECTION = "parameter,value,unit,detection condition,detection limit,limit unit"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (long("Ammonia,,,Not Detected,0.02,mg/l as N", header=DETECTION), near("nh4", 0.0258, "<")),
        (cell("cl", "<0.3"), near("cl", 0.3, "<")),
        (cell("cl", "< 0,3"), near("cl", 0.3, "<")),
        (long("cl,<,0.3", header="parameter,<,value"), near("cl", 0.3, "<")),
        (cell("<;cl", "<;0.3"), near("cl", 0.3, "<")),
        (cell("cl;cl flag", "0.3;<"), near("cl", 0.3, "<")),
        (cell("cl", "ND"), ("cl", None, "<")),
        (cell("cl", "BDL"), ("cl", None, "<")),
        (long("NO2,0.03,mg/L,,5,ug/L", header=DETECTION), near("no2", 0.03)),
        (long("BOD5,>150000,ug/L"), near("bod5", 150, ">")),
    ],
)
def test_non_detects_and_bounds(content, expected):
    assert converted(content) == [expected]


def test_a_limit_with_no_value_and_no_condition_is_missing():
    assert values(long("Nitrite,,mg/L,,5,ug/L", "Chloride,40,mg/L,,,", header=DETECTION)) == [near("cl", 40)]


@pytest.mark.parametrize("content", [long("Oxygen,70,%"), cell("DO (%)", "70"), cell("o2", "70 %"), cell("o2", "25%")])
def test_oxygen_saturation_is_never_a_concentration(content):
    assert [code for code, *_ in converted(content)] == ["o2_saturation"]


@pytest.mark.parametrize(
    ("header", "text", "cause"),
    [
        ("o2", "31", "% saturation"),
        ("ph", "14.5", "outside 0 to 14"),
        ("ph", "-1", "minus sign"),
        ("cl", "-4", "minus sign"),
        ("cl", "-9999", "`missing`"),
        ("cl", "1.2.3", "not a number"),
        ("cl", "inf", "not a number"),
        ("cl", "1e999", "outside"),
        ("cl", "#DIV/0!", "spreadsheet's error"),
        ("no3", "Січ.76", "spreadsheet turned"),
        ("no3", "08.Тра", "spreadsheet turned"),
        ("no3", "8-May", "spreadsheet turned"),
        ("no3", "2021-05-08", "spreadsheet turned"),
        ("no3", "44324", "turned it into a date"),
        ("cl (grains/gal)", "4", "grains/gal"),
    ],
)
def test_an_impossible_value_is_held_and_its_row_goes_on(header, text, cause):
    outcome = read(cell(f"{header};so4", f"{text};55"))
    assert cause in outcome.held["hold_reason"].item()
    assert [row[2:] for row in outcome.rows] == [near("so4", 55)]


@pytest.mark.parametrize(("header", "text"), [("o2", "0"), ("no2", "109")])
def test_an_unusual_value_is_accepted_and_flagged(header, text):
    assert read(cell(header, text)).standing[["value", "flag"]].values.tolist() == [[float(text), "unusual"]]


def test_a_row_with_no_station_or_a_future_date_is_held():
    content = "station,date,cl\n,2021-04-03,1\nA,2199-04-03,2\nA,2021-04-03,3\n"
    assert [rule for rule, _ in held(content)] == ["no_station", "impossible_date"]
    assert values(content) == [near("cl", 3)]


def test_ec_at_25_degrees_is_preferred_to_ec_at_20():
    assert values(cell("EC 20;EC 25", "400;450")) == [near("ec", 450)]


def test_bicarbonate_is_derived_only_where_it_was_not_measured():
    derived = read(cell("Alkalinity as CaCO3", "120")).standing.set_index("parameter").loc["hco3"]
    assert (derived["value"], derived["flag"]) == (pytest.approx(146.3, rel=2e-3), "derived")
    assert values(cell("Alkalinity (mg/L CaCO3);HCO3", "120;140")) == [near("alkalinity", 120), near("hco3", 140)]


def test_a_missing_unit_is_said_to_be_assumed():
    ((_, plan),) = read(cell("Chloride", "4")).contents.plans
    assert "assumed mg/L" in plan.results[0].labels[0].conversion.describe()


def test_ions_that_fit_only_as_milliequivalents_are_held():
    content = cell("ec;ca;mg;na;hco3;cl;so4", "414;2.22;1.38;0.63;3.22;0.5;0.48")
    assert values(content) == [near("ec", 414)]
    assert all("meq/L" in message for _, message in held(content))


def test_ec_that_fits_only_as_millisiemens_a_metre_is_held():
    ((_, message),) = held(cell("ec;ca;mg;na;hco3;cl;so4", "41.4;44.5;16.8;14.5;196;17.7;23"))
    assert "mS/m" in message


def test_a_field_blank_is_set_aside():
    content = long("Chloride,40,Routine", "Chloride,0.2,Field Blank", header="parameter,value,sample type")
    assert (values(content), read(content).delivery.values_set_aside) == ([near("cl", 40)], 1)


@pytest.mark.parametrize(
    ("header", "text", "expected"),
    [("EC lab;EC field", "460;450", near("ec", 450)), ("Calcium, total;Calcium, dissolved", "44;40", near("ca", 40))],
)
def test_of_two_methods_one_is_kept_and_never_averaged(header, text, expected):
    assert values(cell(header, text)) == [expected]


ECCC = "SITE_NO,DATE_TIME_HEURE,FLAG_MARQUEUR,VALUE_VALEUR,SDL_LDE,UNIT_UNITE,VMV_CODE,VARIABLE\n"


def test_eccc_prefers_the_lab_and_weighs_nutrients_as_elements():
    lines = [
        "500,,US/CM,2047,SPECIFIC CONDUCTANCE",
        "480,,US/CM,2041,SPECIFIC CONDUCTANCE",
        "1,,MG/L,1,AMMONIA DISSOLVED",
        "1,,MG/L,2,ORTHOPHOSPHORUS DISSOLVED",
    ]
    content = ECCC + "".join(f"X1,2010-05-04 10:00,,{line}\n" for line in lines)
    assert values(content) == [near("ec", 480), near("nh4", 1.2879), near("po4", 3.0662)]


def test_nitrate_is_derived_from_its_sum_with_nitrite():
    nitrate = read(cell("p00631;p00613", "1.1;0.1")).standing.query("parameter == 'no3'")
    assert nitrate[["value", "flag"]].values.tolist() == [[pytest.approx(4.4266, rel=1e-4), "derived"]]


def test_replicates_are_averaged_unless_they_are_twofold_apart():
    assert values(long("cl,50,mg/L", "cl,54,mg/L")) == [near("cl", 52)]
    assert [rule for rule, _ in held(long("cl,4.2,mg/L", "cl,0.42,mg/L"))] == ["conflicting_replicates"] * 2


def test_station_ids_stay_text():
    content = "station,date,cl\n" + "".join(
        f"{station},2021-04-03,1\n" for station in ("0123", "123", "NA", "1e3", "=1+1")
    )
    assert [row[0] for row in accepted(content)] == ["0123", "123", "1e3", "=1+1", "NA"]


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("2024-01-31 19:30 PST", "2024-01-31 19:30:00"),
        ("2024-01-31T19:30:00-08:00", "2024-01-31 19:30:00"),
        ("2024-01-31T19:30:00Z", "2024-01-31 19:30:00"),
        ("1/31/2024 7:30 PM", "2024-01-31 19:30:00"),
        ("31/01/24", "2024-01-31"),
        ("03.04.2021", "2021-04-03"),
        ("3 Apr 2021", "2021-04-03"),
        ("April 3rd, 2021", "2021-04-03"),
        ("03-APR-21", "2021-04-03"),
        ("3 квітня 2021", "2021-04-03"),
        ("20210403", "2021-04-03"),
        ("44289", "2021-04-03"),
        ("44289.5", "2021-04-03 12:00:00"),
        ("2021-04", "2021-04-01"),
        ("Apr 2021", "2021-04-01"),
    ],
)
def test_dates(written, expected):
    assert time_of(f"station;date;cl\nA;{written};1\n") == expected


def test_a_date_in_separate_columns():
    assert accepted("Site,Year,Month,Day,Time,cl\nA,2021,4,3,09:15,1\n")[0][1] == "2021-04-03 09:15:00"


def test_day_and_month_are_never_guessed():
    content = "station,date,cl\nA,03/04/2021,1\n"
    with pytest.raises(FileRejectedError, match=r"row 2 has 03/04/2021.*date_order"):
        read(content)
    assert accepted(content, date_order="mdy")[0][1] == "2021-03-04"
    assert accepted(content + "A,13/04/2021,1\n")[0][1] == "2021-04-03"


def test_the_decimal_mark_is_judged_for_the_column():
    def column(*cells):
        return "station;date;ec\n" + "".join(f"{number};2021-04-03;{text}\n" for number, text in enumerate(cells))

    assert [row[1] for row in converted(column("1,234", "45,5"))] == [1.234, 45.5]
    assert [row[1] for row in converted(column("1,234", "1,045.5"))] == [1234, 1045.5]
    assert [row[1] for row in converted(column("1.234", "1.045,5", "1 300"))] == [1234, 1045.5, 1300]
    with pytest.raises(FileRejectedError, match=r"row 2 has 1,234.*decimal"):
        read(column("1,234", "980"))


def test_a_shifted_row_is_held_alone():
    content = "station,date,cl,so4\nA,2021-04-03,4,5,55\nB,2021-04-03,40,55\nC,2021-04-03,41,56\n"
    assert {rule for rule, _ in held(content)} == {"shifted_row"}
    assert {row[0] for row in accepted(content)} == {"B", "C"}


def test_a_source_block_names_an_unfamiliar_layout():
    content = "Post,Wann,Art,Stoff,Zahl\n7,03/04/2021,River,ZS,12\n7,03/04/2021,Well,ZS,99\n8,03/04/2021,River,ZS,NM\n"
    source = {
        "date_order": "dmy", "missing": ["NM"], "keep": {"Art": ["River"]}, "station_prefix": "B-",
        "columns": {"Post": "station", "2": "date", "Stoff": "parameter", "Zahl": "value"}, "parameters": {"ZS": "tss"},
    }  # fmt: skip
    assert accepted(content, **source) == [("B-7", "2021-04-03", "tss", 12, None)]
