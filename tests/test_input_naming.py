"""Names and units for which the wrong parameter, unit or basis could be taken."""

import pytest
from helpers import read

from riverwq.reading.plan import Context
from riverwq.reading.reader import read_file
from riverwq.reading.spelling.words import key
from schemas.errors import Suggestion
from schemas.parameters import PARAMETERS
from schemas.sources import Source

LONG = "Parameter;Result;Unit"


def table(header, *rows):
    return "\n".join([f"Station;Date;{header}", *(f"A;2023-05-{day:02};{row}" for day, row in enumerate(rows, 16)), ""])


def fates(content, **source):
    """By the reader alone: each result's value, or the rule that holds it."""
    readings = read_file(content.encode(), Context(Source(**source), PARAMETERS)).readings.to_arrow().to_pylist()
    return " ".join(one["rule"] or f"{one['parameter']}={one['value']:.6g}" for one in readings)


def standing(content):
    return {code: value for _, _, code, value, _ in read(content).rows}


@pytest.mark.parametrize(
    ("name", "unit", "expected"),
    [
        ("Nitrogeno amoniacal", "mg N-NH3/l", "nh4=2.5757"),
        ("Solidos suspendidos", "mg SS/l", "tss=2"),
        ("pH", "-log[H+]", "ph=2"),
        ("Oxygen, Dissolved, % Saturation", "PERCENTAGE", "o2_saturation=2"),
        ("Chloride", "MILLIGRAM PER LITRE", "cl=2"),
        ("Chlorophyll a", "mg/m3", "chlorophyll_a=2"),
        ("SP CONDUCTIVITY, FIELD", "uS/cm", "ec=2"),
        ("Sp Conductance", "uS/cm", "ec=2"),
        ("BOD : 5 Day ATU", "mg/L", "bod5=2"),
        ("DEMANDA BIOQUIMICA DE OXIGENO", "mg O2/l", "bod5=2"),
        ("Potential of Hydrogen (pH)", "", "ph=2"),
        ("RESIDUE NONFILTERABLE", "mg/L", "tss=2"),
        ("Nitrate", "mmol/L", "no3=124.01"),
        ("Nitrates", "mg(NO3)/L", "no3=2"),
        ("Nitrat-Stickstoff", "mg/l", "no3=8.85361"),
        ("Ammoniumtyppi", "µg/l", "nh4=0.0025757"),
        ("NNN", "g/m^3", "nox=2"),
        ("N+N+N", "mg/L", "n_plus_n_plus_n=2000"),
        ("Cond. Elétrica", "mS/m", "ec=20"),
        ("总磷", "mg/L", "tp=2"),
        ("Sólidos disueltos totales", "mg/l NaCl", "tds=2"),
        ("Fargetall", "mg Pt/l", "colour=2"),
        ("Zn o", "µg/L", "zn_dissolved=2"),
        ("Depth of snow", "", "depth_of_snow_no_unit=2"),
        ("pH mV", "", "ph_mv=2"),
        ("BOD5", "mg/L di O2", "bod5=2"),
        ("Total Phosphorus, mixed forms", "mg/L", "tp=2"),
        ("Fluoride", "mg/L", "fluoride=2"),
        ("Manganese", "mg/L", "mn=2000"),
        ("Manganese", "", "no_unit"),
        ("Temperatura do ar", "°C", "temperatura_do_ar_c=2"),
    ],
)
def test_a_name_and_its_unit(name, unit, expected):
    assert fates(table(LONG, f"{name};2;{unit}")) == expected


def test_no_name_of_the_catalogue_is_of_two_parameters():
    owners = {}
    for parameter in PARAMETERS.values():
        for name in (*parameter.names, *parameter.second_names, *parameter.vague_names):
            assert owners.setdefault(key(name), parameter.code) == parameter.code, name


def test_specific_conductance_is_taken_and_not_the_raw_one():
    found = standing(table("Temp °C;Cond µS/cm;SpCond µS/cm;pH none", "5;310;502;7.9"))
    assert (found["ec"], found["ph"], found["water_temp"]) == (502, 7.9, 5)


def test_conductance_that_fits_the_salinity_only_as_millisiemens_is_held():
    held = read(table("Salinity;Specific Conductance", "35.2;53.3")).held
    assert held["parameter"].item() == "ec"
    assert "mS/cm" in held["hold_reason"].item()


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ({}, "unclear_basis unclear_basis unclear_basis no2=1"),
        ({"nutrients_as": "ion"}, "no3=1 nh4=1 po4=1 no2=1"),
        ({"nutrients_as": "element"}, "no3=4.4268 nh4=1.28785 po4=3.06619 no2=1"),
    ],
)
def test_a_word_needs_a_basis_and_a_symbol_is_the_ion(source, expected):
    assert fates(table("Nitrate (mg/L);Ammonia;Phosphate;NO2", "1;1;1;1"), **source) == expected


@pytest.mark.parametrize(
    "content",
    [
        table(LONG, "Nitrate;1;mg/L as N"),
        table(f"{LONG};Speciation", "Nitrate;1;mg/L;as N"),
        table(f"{LONG};Method", "Nitrate;1;mg/L;Nitrate as N by discrete analyser"),
        table(f"Parameter code;{LONG}", "NO3-N;Nitrate;1;mg/L"),
        table(f"USGS PCode;{LONG}", "618;Nitrate;1;mg/L"),
        "Station;Date;Nitrate\n;;mg N/L\nA;2023-05-16;1\n",
    ],
    ids=["unit", "column", "method", "second name", "code", "row of units"],
)
def test_the_file_itself_can_settle_the_basis(content):
    assert fates(content) == "no3=4.4268"


def test_what_release_1_stored_as_the_ion_stays_and_is_told():
    contents = read_file(table("Nitrate", "5").encode(), Context(Source(), PARAMETERS, is_from_format_1=True))
    assert (list(contents.readings.numbers["value"]), list(contents.readings.is_open)) == ([5], [True])
    assert "as release 1.0.0 read it" in contents.notes[0]


def test_a_fraction_completes_the_name_of_an_element():
    rows = ["Phosphorus;1;mg/L;Total", "Phosphorus;0.5;mg/L;Dissolved"]
    assert fates(table(f"{LONG};Fraction", *rows)) == "tp=1 tdp=0.5"


def test_the_dutch_give_the_basis_and_the_fraction_in_one_cell():
    rows = ["nitraat;1;mg/l;Nnf", "zink;2;ug/l;nf", "zink;6;ug/l;NVT"]
    assert fates(table(f"{LONG};Hoedanigheid", *rows)) == "no3=4.4268 zn_dissolved=2 zn=6"


def test_a_symbol_gives_the_fraction_that_the_name_lacks():
    assert fates(table(f"Parameter symbol;{LONG}", "Ag t;Zilver;1;µg/L")) == "ag_total=1"


def test_an_instruments_constant_temperature_is_not_the_rivers():
    found = fates(table("Temperature;Water temperature", "25.0;21.6", "25.0;20.1", "25.0;18.0")).split()
    assert [one for one in found if "water_temp=" in one] == ["water_temp=21.6", "water_temp=20.1", "water_temp=18"]


def test_bicarbonate_is_alkalinity_less_the_carbonate_of_its_ph():
    carbonate_per_bicarbonate = 10 ** (9.8 - 10.33)
    expected = 200 * 61.017 / 50.0435 / (1 + 2 * carbonate_per_bicarbonate)
    assert standing(table("Alkalinity;pH", "200;9.8"))["hco3"] == pytest.approx(expected, rel=0.03)


def test_the_molar_mass_of_nitrate():
    assert PARAMETERS["no3"].molar_mass == 62.0049


@pytest.mark.parametrize("text", ["2.4*10E4", "2.4 x 10^4", "2.4×10⁴", "2,4E+04"])
def test_a_power_of_ten(text):
    assert fates(table("E. coli", text)) == "ecoli=24000"


def test_a_column_of_small_numbers_may_mix_both_decimal_marks():
    cells = ["1,859", "2.434", "0,5", *["3.5"] * 12, "4.3E+04"]
    assert fates(table("Cl", *cells)).split()[:3] == ["cl=1.859", "cl=2.434", "cl=0.5"]


def test_a_letter_of_the_name_is_no_part_of_the_unit():
    outcome = read("Station,Date,Alk-E µekv/l\nA,2021-01-06,500\n")
    assert outcome.readings["value"].item() in (pytest.approx(25.02, abs=0.01), 0.5)  # as CaCO3, or in meq/L


@pytest.mark.parametrize(("third", "held"), [(4, 2), (-3, 0)])
def test_minus_nine_is_held_unless_the_parameter_is_often_negative(third, held):
    outcome = read(f"Station,Date,pH,Xylol (Beaufort)\nA,2021-01-06,7,-9\nB,2021-01-06,7,-9\nC,2021-01-06,7,{third}\n")
    assert list(outcome.held["rule"]) == ["no_result_code"] * held


def test_a_level_with_no_unit_may_be_feet_or_metres():
    assert list(read("Station,Date,pH,Gauge height\nA,2021-01-06,7,5.2\n").held["rule"]) == ["no_unit"]


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("Water Temperature [p:708]", "water_temp=2"),
        ("Water.Temp.C", "water_temp=2"),
        ("TempF", "water_temp=-16.6667"),
        ("TotalP (µg/L)", "tp=0.002"),
        ("Zinc (Zn)-Total (mg/L)", "zn_total=2000"),
        ("Conductivity (µ S/cm)", "ec=2"),
        ("Conductivity (m S/cm)", "ec=2000"),
        ('"Cond (&micro;S/cm)"', "ec=2"),
        ("Mg_mM", "mg=48.61"),
        ("NO3_uM", "no3=0.12401"),
        ("E. coli (#/dL)", "ecoli=2"),
        ("Chloride by IC (mg/L)", "cl=2"),
        ("TDS (ppt)", "tds=2000"),
        ("TDS (psu)", "unknown_unit"),
        ("Zinc (ppt)", "unknown_unit"),
        ("Flow", "no_unit"),
        ("discharge", "discharge=2"),
    ],
)
def test_a_header_as_databases_and_meters_write_it(header, expected):
    assert fates(table(header, "2")) == expected


def rising(*starts):
    """Six rows, with a column from each start."""
    return [";".join(str(start + step) for start in starts) for step in range(6)]


@pytest.mark.parametrize(
    ("header", "starts", "first_row"),
    [
        ("NO3-N;NH4-N;Cl", (140, 9, 8), "likely_other_unit likely_other_unit cl=8"),  # µg/L
        ("NO3-N;NH4-N (mg/L)", (140, 1), "likely_other_unit nh4=1.28785"),
        ("Ca;Mg", (6400, 900), "likely_other_unit likely_other_unit"),
        ("Temp;DO", (50, 80), "likely_other_unit likely_other_unit"),  # °F and %
        ("EC (mS/cm)", (250,), "likely_other_unit"),  # the first value is possible, and the other five are not
        ("NO3-N;Ca;Temp", (2, 60, 20), "no3=8.85361 ca=60 water_temp=20"),
        ("NO3-N (mg/L)", (140,), "no3=619.752"),
    ],
)
def test_many_values_that_are_too_high_put_their_unit_in_doubt(header, starts, first_row):
    assert fates(table(header, *rising(*starts))).split()[::6] == first_row.split()


def test_a_unit_that_the_source_states_is_not_doubted():
    assert fates(table("NO3-N", *rising(140)), columns={"NO3-N": "no3 mg/L as N"}).startswith("no3=619.752")


def test_9999_is_a_code_only_where_several_columns_repeat_it():
    assert fates(table("Cl;TSS", *["9999;9999"] * 3, "5;6")) == "cl=5 tss=6"
    assert fates(table("Cl;TSS", *["5;9999"] * 3)).count("tss=9999") == 3


def test_a_row_of_units_may_have_saturation_and_nanomoles():
    content = "Station;Date;DO SAT;Zn;DO\n;;%Sat;nM;mg/L\nA;2023-05-16;85;1000;9\n"
    assert fates(content) == "o2_saturation=85 zn=65.38 o2=9"


def test_ec_that_is_hundreds_of_times_what_the_ions_give_is_held():
    """Calcium is ten times too high as well, so that EC and the ions agree in no unit."""
    rows = [f"{ec};45;0.7;3;26;0.7;0.2" for ec in (44, 45, 46)]
    held = read(table("EC (mS/cm);Ca;Mg;Na;HCO3;Cl;SO4", *rows)).held
    assert list(zip(held["parameter"], held["rule"], strict=True)) == [("ec", "likely_other_unit")] * 3


@pytest.mark.parametrize(
    ("values", "are_limits"),
    [([-0.1, -0.2, 0.3], True), ([-size / 100 for size in range(1, 41)], False), ([-0.2, -0.1, 0, 0.1, 0.2], False)],
)
def test_negatives_of_many_sizes_or_around_zero_are_noise_and_not_limits(values, are_limits):
    rows = [f"{value};{value}" for value in values * 10]
    content = "\n".join(["Station;Date;Cl;SO4", *(f"S{number};2023-05-16;{row}" for number, row in enumerate(rows))])
    ((_, plan),) = read_file(content.encode(), Context(Source(), PARAMETERS)).plans
    assert plan.doubts[0].suggestions == (Suggestion("", "negative_means", "<", True),) * are_limits
    assert ("noise" in plan.doubts[0].message) != are_limits


@pytest.mark.parametrize(
    ("header", "fate"),
    [
        ("Cd..Âµg.L.", "cd=2"),
        ("E_coli_100mL", "ecoli=2"),
        ("Turbidity (N.T.U.)", "turbidity=2"),
        ("X.OD", "x_od_no_unit=2"),
    ],
)
def test_headers_that_another_program_has_mangled(header, fate):
    assert fates(table(f"pH;{header}", "7;2")) == f"ph=7 {fate}"


def test_a_unit_that_lost_its_micro_sign_is_not_named_as_grams():
    assert fates(table(LONG, "Chloroform;2;?g/L")) == "chloroform_unknown_g_l=2"


def test_natural_water_below_a_reporting_limit_with_stops():
    content = table("Matrix;Parameter;Result;Unit;Rpt Limit", "Water, Natural;Chloride;< R.L.;mg/L;0.5")
    assert read(content).rows == [("A", "2023-05-16", "cl", 0.5, "<")]
