"""Limits and standards that are given in a unit of the user's own, such as mg/L as N."""

from riverwq.reading.spelling.conversions import Conversion, conversion
from riverwq.reading.spelling.names import understand_unit
from schemas.errors import UsageError
from schemas.parameters import Catalogue
from schemas.profiles import Standard
from schemas.settings import Settings


def to_stored(unit: str | None, code: str, catalogue: Catalogue) -> Conversion:
    """As the reader would convert a result in that unit. A fault is a ValueError."""
    parameter = catalogue[code]
    if unit is None or unit == parameter.unit:
        return Conversion(parameter)
    meaning = understand_unit(unit)
    found = conversion(meaning, parameter, catalogue)
    if found.fault or meaning.unit is None:
        raise ValueError(f"{unit!r} cannot be converted to {parameter.full_unit}, the unit of {code}")
    return found


def with_stored_standards(settings: Settings) -> Settings:
    """The same settings, with every profile's standards in the stored units."""
    profiles = {
        name: {code: _stored(standard, name, code, settings.catalogue) for code, standard in profile.items()}
        for name, profile in settings.wqi.profiles.items()
    }
    return settings.model_copy(update={"wqi": settings.wqi.model_copy(update={"profiles": profiles})})


def _stored(standard: Standard, profile: str, code: str, catalogue: Catalogue) -> Standard:
    try:
        found = to_stored(standard.unit, code, catalogue)
    except ValueError as error:
        raise UsageError(f"riverwq.toml: wqi.profiles.{profile}.{code}.unit: {error}") from None
    ideal = None if standard.ideal is None else standard.ideal * found.scale + found.shift
    converted = {"standard": standard.standard * found.scale + found.shift, "ideal": ideal, "unit": None}
    return standard.model_copy(update=converted)
