"""What a table leaves unsaid about its names and units, with the lines that would settle it."""

from collections.abc import Callable, Iterable, Iterator

from riverwq.reading.detection.labels import USUAL_UNITS
from riverwq.reading.detection.magnitudes import other_unit_of
from riverwq.reading.plan import Context, Doubt, Label, Results
from riverwq.reading.spelling.conversions import element_of
from riverwq.reading.spelling.units import parse_unit
from riverwq.reading.spelling.words import key
from schemas.errors import Suggestion
from schemas.parameters import Parameter

# A result in one of these kinds of unit is nearly always this parameter.
_USUAL_PARAMETER = {"conductance": "ec", "turbidity": "turbidity"}
_MOST_SUGGESTED = 12
_NUTRIENTS_AS = (
    Suggestion("", "nutrients_as", "element", why="if the lab reports them as N and as P"),
    Suggestion("", "nutrients_as", "ion", why="if it reports them as NO3, NO2, NH4 and PO4"),
)
_Placed = list[tuple[str, Label]]  # each label with the table of a source block that can name it


def label_doubts(columns: list[Results], context: Context) -> Iterator[Doubt]:
    labels = [("parameters" if one.is_long else "columns", label) for one in columns for label in one.labels]
    labels = [(table, label) for table, label in labels if label.count]
    if unclear := _with_rule(labels, "unclear_basis"):
        yield _basis_doubt(unclear, context)
    if unitless := _with_rule(labels, "no_unit"):
        cause = f"no unit is given for {_names(unitless)}, for which several are in use"
        yield Doubt(f"{cause}. Its values are held", _choices(unitless, lambda one: USUAL_UNITS[one.unit]))
    if too_high := [(table, one) for table, one in _with_rule(labels, "likely_other_unit") if one.is_unit_assumed]:
        cause = f"no unit is given for {_names(too_high)}, and some of them are too high for the usual one"
        yield Doubt(f"{cause}. Their values are held", tuple(_unit_choices(too_high)))
    yield from _likely_parameters(labels)


def _with_rule(labels: _Placed, rule: str) -> _Placed:
    return list({label.raw_name: (table, label) for table, label in labels if label.conversion.rule == rule}.values())


def _names(labels: _Placed) -> str:
    return ", ".join(repr(label.raw_name) for _, label in labels[:_MOST_SUGGESTED])


def _choices(labels: _Placed, endings: Callable[[Parameter], Iterable[str]]) -> tuple[Suggestion, ...]:
    return tuple(
        Suggestion(table, label.raw_name, f"{label.conversion.parameter.code} {ending}")
        for table, label in labels[:_MOST_SUGGESTED]
        for ending in endings(label.conversion.parameter)
    )


def _unit_choices(labels: _Placed) -> Iterator[Suggestion]:
    """Each keeps the basis that the name gave, as in `no3 µg/L as N`."""
    for table, label in labels[:_MOST_SUGGESTED]:
        parameter = label.conversion.parameter
        for unit in filter(None, (other_unit_of(parameter.code), parameter.unit)):
            spec = f"{parameter.code} {label.conversion.unit.replace(parameter.unit, unit)}"
            yield Suggestion(table, label.raw_name, spec)


def _basis_doubt(labels: _Placed, context: Context) -> Doubt:
    cause = f"nothing says whether {_names(labels)} is weighed as the element (N or P) or as the ion"
    outcome = (
        "It is still read as the ion, as release 1.0.0 read it" if context.is_from_format_1 else "Its values are held"
    )
    each = _choices(labels, lambda one: (f"as {element_of(one).upper()}", f"as {key(one.basis or '').upper()}"))
    lines = each if context.source.nutrients_as else _NUTRIENTS_AS
    return Doubt(f"{cause}, which is up to 4.4 times more. {outcome}", lines)


def _likely_parameters(labels: _Placed) -> Iterator[Doubt]:
    codes = {label.conversion.parameter.code for _, label in labels}
    for table, label in labels:
        unit = None if label.conversion.parameter.is_catalogued else parse_unit(label.conversion.unit)
        if unit and (code := _USUAL_PARAMETER.get(unit.kind)) and code not in codes:
            line = Suggestion(table, label.raw_name, f"{code} {label.conversion.unit}")
            yield Doubt(f"{label.raw_name!r} is kept under its own name, and has the unit of {code}", (line,))
