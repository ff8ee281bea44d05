"""Layouts that agencies, labs and instruments use, and that look like something else."""

import pandas as pd
import pytest
from helpers import accepted, read

from schemas.errors import FileRejectedError


def numbered_within_rivers(header):
    rows = [f"{river}-1,1,2021-0{month}-06,{month}" for river in ("AVO", "TAW", "EXE") for month in (1, 2)]
    return "\n".join([f"{header},Stasjon,Dato,Ca mg/l", *rows, ""])


def test_a_number_within_each_river_is_not_the_station():
    assert {row[0] for row in accepted(numbered_within_rivers("Lokalitets-ID"))} == {"AVO-1", "TAW-1", "EXE-1"}
    with pytest.raises(FileRejectedError, match="'Stasjon' and 'Xyz ID' could each be the station"):
        read(numbered_within_rivers("Xyz ID"))


def test_a_letter_of_the_name_is_no_part_of_the_unit():
    outcome = read("Station,Date,Alk-E µekv/l\nA,2021-01-06,500\n")
    assert outcome.readings["value"].item() in (pytest.approx(25.02, abs=0.01), 0.5)  # as CaCO3, or in meq/L


def test_a_column_that_only_says_reservoir_is_the_medium():
    outcome = read("Station,Date,Tipo de Sistema,pH\nA,2021-01-06,Reservatório (Lêntico),7\n")
    assert list(outcome.readings["rule"]) == ["other_medium"]


def test_nothing_is_sampled_by_bottle_every_five_minutes():
    times = pd.date_range("2021-01-06 01:00", periods=30, freq="5min")
    table = pd.DataFrame({"Station": "A", "Date": times, "pH": 7.1, "TSS mg/L": 4})
    assert read(table.to_csv(index=False)).readings["is_series"].all()


@pytest.mark.parametrize(("third", "held"), [(4, 2), (-3, 0)])
def test_minus_nine_is_held_unless_the_parameter_is_often_negative(third, held):
    outcome = read(f"Station,Date,pH,Xylol (Beaufort)\nA,2021-01-06,7,-9\nB,2021-01-06,7,-9\nC,2021-01-06,7,{third}\n")
    assert list(outcome.held["rule"]) == ["no_result_code"] * held


def test_a_level_with_no_unit_may_be_feet_or_metres():
    assert list(read("Station,Date,pH,Gauge height\nA,2021-01-06,7,5.2\n").held["rule"]) == ["no_unit"]


def test_a_sample_with_a_start_and_an_end_is_dated_by_its_start():
    rows = accepted("Station,Collection_A_Start,Collection_A_End,pH\nA,2021-01-06,2021-01-07,7\n")
    assert rows == [("A", "2021-01-06", "ph", 7, None)]
