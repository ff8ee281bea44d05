"""Seeded properties of the parsers of numbers, dates and units."""

from datetime import datetime

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from riverwq.reading.cells.column import Cells
from riverwq.reading.plan import Context
from riverwq.reading.reader import read_file
from riverwq.reading.spelling.conversions import combined, conversion
from riverwq.reading.spelling.dates import read_times, split_times
from riverwq.reading.spelling.names import understand, understand_unit
from riverwq.reading.spelling.numbers import read_numbers
from schemas.errors import FileRejectedError
from schemas.parameters import MAJOR_IONS, PARAMETERS
from schemas.sources import Source


def cells(*texts):
    return Cells.of(pa.array(texts))


def conversion_of(code, unit):
    return conversion(combined(understand(code, PARAMETERS), understand_unit(unit)), PARAMETERS[code], PARAMETERS)


@given(
    st.integers(0, 10**11),
    st.integers(0, 4),
    st.sampled_from([(".", ""), (".", ","), (".", " "), (".", "'"), (",", ""), (",", "."), (",", "\u00a0")]),
    st.sampled_from(["", "<", "< ", ">"]),
)
def test_a_number_survives_any_spelling(digits, places, marks, sign):
    value, (decimal, thousands) = digits / 10**places, marks
    text = f"{value:,.{places}f}".translate({ord("."): decimal, ord(","): thousands})
    numbers = read_numbers(cells(sign + text), Source())
    assert (numbers.values(decimal)[0], numbers.remarks.text(0)) == (pytest.approx(value), sign.strip())


@given(st.text(st.characters(exclude_categories=["N", "Cs"]), max_size=12))
def test_text_without_digits_is_never_a_number(text):
    assert np.isnan(read_numbers(cells(text), Source()).values(".")[0])


@given(
    st.datetimes(datetime(1950, 1, 1), datetime(2049, 12, 31)),
    st.sampled_from(
        [("%Y-%m-%d", None), ("%Y/%m/%d", None), ("%d.%m.%Y", None), ("%d.%m.%y", None), ("%d/%m/%Y", "dmy"),
         ("%m/%d/%Y", "mdy"), ("%m/%d/%y", "mdy"), ("%d %B %Y", None), ("%d-%b-%y", None), ("%a, %b %d, %Y", None)]
    ),
    st.sampled_from([" %H:%M", " %H:%M:00", " %I:%M %p", " %H:%M UTC", " %H:%M:00+02:00"]),
)  # fmt: skip
def test_a_time_survives_any_spelling(moment, form, clock):
    moment = moment.replace(second=0, microsecond=0)
    days, clocks = split_times(cells(moment.strftime(form[0] + clock)))
    assert read_times(days, clocks, {"/": form[1]})[0].item() == moment


@given(
    st.sampled_from(MAJOR_IONS),
    st.sampled_from([("", 1e3), ("m", 1), ("u", 1e-3), ("µ", 1e-3)]),
    st.sampled_from(["/L", "/l", " / L", " L-1", " per litre", "/dm3"]),
)
def test_units_of_one_ion_agree(ion, prefix, volume):
    def scale(amount):
        return conversion_of(ion, f"{prefix[0]}{amount}{volume}").scale

    parameter = PARAMETERS[ion]
    assert scale("g") == pytest.approx(prefix[1])
    assert scale("mol") == pytest.approx(prefix[1] * parameter.molar_mass)
    assert scale("eq") * abs(parameter.charge) == pytest.approx(scale("mol"))


@given(
    st.text("abcdefhijqrtwxyz/", min_size=4, max_size=9).filter(
        lambda text: text.strip("/")[:1] in "qxz" and len(text.replace("/", "")) > 3
    )
)
def test_a_unit_that_is_not_known_is_never_taken_for_the_stored_one(unit):
    assert conversion_of("cl", unit).fault


@given(
    st.lists(
        st.lists(st.text('0123456789.,;-<>"/: AeE\t', max_size=10) | st.just("2021-04-03"), max_size=5), max_size=6
    )
)
def test_any_body_is_accounted_for_or_rejected(body):
    content = "\n".join(["station,date,cl,ph", *map(",".join, body)])
    try:
        readings = read_file(content.encode(), Context(Source(), PARAMETERS)).readings
    except FileRejectedError as error:
        assert str(error)
    else:
        has_value = ~np.isnan(readings.numbers["value"]) | readings.texts["censoring"].is_filled
        assert (has_value | ~readings.is_open).all()
