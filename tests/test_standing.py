"""Which reading stands. Every rule holds alike within a file and across files."""

import pandas as pd
import pytest
from helpers import read, stored
from hypothesis import given, settings
from hypothesis import strategies as st

DAY = "2023-05-16"


def table(header, *rows):
    """@ stands for a station and a day, which a time may follow."""
    return "\n".join([f"Station,Date,{header}", *(row.replace("@", f"A,{DAY}") for row in rows), ""])


def stands(outcome):
    return [f"{when[11:16]} {code} {sign or ''}{value:.4g}".strip() for _, when, code, value, sign in outcome.rows]


def restated(outcome):
    changes = outcome.restatements[["parameter", "old_value", "new_value"]].astype(object)
    return [tuple(None if pd.isna(cell) else cell for cell in row) for row in changes.itertuples(index=False)]


def test_a_correction_with_the_day_alone_corrects_that_days_only_sample():
    outcome = stored(table("Cl,SO4", "@ 09:30,300,40"), table("Cl", "@,30"))
    assert stands(outcome) == ["09:30 cl 30", "09:30 so4 40"]
    assert restated(outcome) == [("cl", 300, 30)]
    assert list(outcome.readings["outcome"]) == ["superseded", "accepted", "accepted"]


def test_with_several_samples_that_day_it_is_held_until_its_time_is_given():
    files = [table("Cl", "@ 09:30,300", "@ 15:00,310"), table("Cl", "@,30")]
    assert stands(outcome := stored(*files)) == ["09:30 cl 300", "15:00 cl 310"]
    assert list(outcome.held["hold_rule"]) == ["unclear_sample"]
    assert stored(*files, table("Cl", "@ 09:30,30")).held.empty


def test_a_sample_that_gets_its_time_later_is_one_sample_and_no_restatement():
    outcome = stored(table("Cl", "@,30"), table("O2", "@ 09:30,9"))
    assert (stands(outcome), restated(outcome)) == (["09:30 cl 30", "09:30 o2 9"], [])


def test_a_file_that_has_a_parameter_with_and_without_a_time_has_two_samples():
    assert stands(read(table("Cl,SO4", "@,30,40", "@ 09:30,50,"))) == ["cl 30", "so4 40", "09:30 cl 50"]


def test_a_later_rejection_takes_the_result_out_and_no_older_value_returns():
    header = "Parameter,Result,Unit,Status"
    files = [
        table(header, f"@,Chloride,{value},mg/L,{status}")
        for value, status in ((300, "Final"), (30, "Final"), (30, "Rejected"))
    ]
    outcome = stored(*files)
    assert (stands(outcome), restated(outcome)) == ([], [("cl", 300, 30), ("cl", 30, None)])
    assert list(outcome.readings["outcome"]) == ["superseded", "rejected", "rejected"]
    assert stands(stored(files[0], files[2])) == ["cl 300"]  # it rejects another result than that one


def test_one_clock_time_in_two_zones_is_not_a_pair_of_replicates():
    outcome = read(table("EC", "@T01:30-04:00,400", "@T01:30-05:00,500"))
    assert stands(outcome) == ["01:30 ec 400"]
    assert outcome.readings[["zone", "value"]].values.tolist() == [["-04:00", 400], ["-05:00", 500]]


def test_a_labs_flag_and_an_unusual_value_are_both_kept():
    assert list(read(table("Parameter,Result,Qualifier", "@,NO2,109,V")).standing["flag"]) == ["contaminated, unusual"]


@pytest.mark.parametrize(
    ("header", "rows", "expected"),
    [
        ("Parameter,Result", ["@,EC field,450", "@,EC lab,470"], ["ec 450"]),
        ("Parameter,Result,Depth", ["@,O2,8.6,0.3", "@,O2,4.4,1.52"], ["o2 8.6"]),
        ("Parameter,Result,Fraction", ["@,Calcium,40,Dissolved", "@,Calcium,44,Total"], ["ca 40"]),
        ("Parameter,Result,Sample type", ["@,Cl,50,Routine", "@,Cl,54,Duplicate"], ["cl 50"]),
        ("Parameter,Result", ["@,NOx-N,1.5", "@,NO2-N,0.5"], ["no2 1.642", "no3 4.427", "nox 1.5"]),
        ("Parameter,Result", ["@,NOx-N,1.5", "@,NO3-N,1.2"], ["no3 5.312", "nox 1.5"]),
        ("Parameter,Result", ["@,Alkalinity,200", "@,pH,9.8"], ["alkalinity 200", "hco3 150.9", "ph 9.8"]),
        ("Parameter,Result", ["@,Alkalinity,200", "@,pH,7.5"], ["alkalinity 200", "hco3 243.9", "ph 7.5"]),
    ],
)
def test_a_rule_holds_in_one_file_and_in_two_in_either_order(header, rows, expected):
    apart = [table(header, row) for row in rows]
    assert stands(read(table(header, *rows))) == stands(stored(*apart)) == stands(stored(*apart[::-1])) == expected


def test_replicates_are_averaged_and_two_methods_are_not():
    header = "Parameter,Result,Method"
    assert stands(read(table(header, "@,Cl,50,IC", "@,Cl,54,IC"))) == ["cl 52"]
    assert stands(read(table(header, "@,Cl,50,IC", "@,Cl,54,Titration"))) == ["cl 50"]
    assert stands(read(table(header, "@,Cl,<5,IC", "@,Cl,<1,IC"))) == ["cl <1"]


def test_replicates_that_conflict_are_held_and_leave_the_earlier_value():
    outcome = stored(table("Cl", "@,40"), table("Cl", "@,4.2", "@,42"))
    assert (stands(outcome), list(outcome.held["hold_rule"])) == (["cl 40"], ["conflicting_replicates"] * 2)


_RESULTS = st.sampled_from(
    ["Cl", "EC field", "EC lab", "pH", "Alkalinity", "NOx-N", "NO2-N", "NO3-N", "Zinc (µg/L)", "Caffeine (ng/L)"]
)
# Replicates are drawn and kept together, since in a second delivery one would be a correction.
_GROUPS = st.dictionaries(
    st.tuples(
        st.sampled_from("AB"),
        st.sampled_from([DAY, f"{DAY} 09:30", "2023-05-17 10:00"]),
        _RESULTS,
        st.sampled_from(["0.3", "2"]),
    ),
    st.tuples(
        st.lists(st.sampled_from(["7", "8.5", "9", "<2", "-1", "x"]), min_size=1, max_size=2),
        st.sampled_from(["River", "River", "Air"]),
        st.integers(0, 2),
    ),
    min_size=3,
    max_size=14,
)


@settings(max_examples=10)
@given(_GROUPS, st.permutations(range(3)))
def test_splitting_readings_over_files_gives_the_same_measurements(groups, order):
    files, timed = [[], [], []], {(station, name) for station, when, name, _ in groups if when == f"{DAY} 09:30"}
    for (station, when, name, depth), (values, medium, file) in groups.items():
        # A later result with the day alone is a correction too.
        if when != DAY or not any(station == other and name[:2] == its[:2] for other, its in timed):
            files[file] += [f"{station},{when},{name},{value},{depth},{medium}" for value in values]
    header, files = "Parameter,Result,Depth,Medium", [files[place] for place in order if files[place]]
    whole = read(table(header, *(row for file in files for row in file)))
    assert stored(*(table(header, *file) for file in files)).rows == whole.rows


def test_a_rejection_finds_its_result_in_another_unit_or_by_the_day_alone():
    header = "Parameter,Result,Unit,Status"
    assert stands(stored(table(header, "@,Zinc,4.1,ug/L,Final"), table(header, "@,Zinc,0.0041,mg/L,Rejected"))) == []
    two = table(header, "@ 09:00,Chloride,10,mg/L,Final", "@ 15:00,Chloride,12,mg/L,Final")
    assert stands(stored(two, table(header, "@,Chloride,12,mg/L,Rejected"))) == ["09:00 cl 10"]


def test_a_result_that_loses_its_only_sample_keeps_its_value_and_is_no_restatement():
    outcome = stored(table("pH", "@ 09:30,7"), table("Cl", "@,30"), table("pH", "@ 15:00,8"))
    assert (stands(outcome), restated(outcome)) == (["cl 30", "09:30 ph 7", "15:00 ph 8"], [])


def test_a_row_that_comes_again_with_its_date_closes_only_the_values_that_came():
    outcome = stored(
        table("Cl,pH,SO4,Na", "@,1,7,2,3", "A,2024-13-45,30,7.5,40,9"), table("Cl,pH,SO4", "@ 09:00,30,7.5,40")
    )
    assert list(outcome.held["parameter"]) == ["na"]


@pytest.mark.parametrize(
    ("results", "changes"),
    [
        ([f"Old,{DAY},300\nOld,2022-01-05,7", f"Mill,{DAY},30"], [("cl", 300, 30)]),
        ([f"Old,{DAY},30\nMill,{DAY},30\nOld,2022-01-05,7"], []),
    ],
)
def test_what_a_former_id_changes_is_restated(results, changes):
    files = [f"Station,Date,Cl\n{rows}\n" for rows in results]
    assert restated(stored(*files, "station,former id\nMill,Old\n")) == changes
