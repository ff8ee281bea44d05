"""The catalogue of parameters: the built-in ones of parameters.toml, and then a workspace's own."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from pydantic import Field, model_validator

from schemas.declarations import Section, declared, fingerprint

FRACTIONS = ("dissolved", "total")
ANY_VALUE = (-1e15, 1e15)
MAJOR_IONS = ("ca", "mg", "na", "hco3", "cl", "so4")
MINOR_IONS = ("k", "no3")
# EC, the salts, the nutrients and the solids: what gets daily estimates and loads at a gauged station.
DAILY_CODES = (
    "ec", "tds", *MAJOR_IONS, "k", "alkalinity", "hardness", "salinity", "silica",
    "nh4", "no3", "no2", "nox", "tn", "tdn", "tkn", "po4", "tp", "tdp", "tss",
)  # fmt: skip
NON_DETECT_SHARE = 0.5  # of its limit, wherever a non-detect must be a number


@dataclass(frozen=True)
class Parameter:
    code: str
    title: str
    unit: str
    possible: tuple[float, float] | None = None  # outside it, a value is held
    usual: tuple[float, float] | None = None  # outside it, a value is accepted and flagged
    basis: str | None = None  # what the unit weighs, such as N in "mg/L as N"
    needs_basis: bool = False  # labs report it both as the ion and as the element, so its name alone is not enough
    molar_mass: float | None = None  # of what the unit weighs
    charge: int = 0
    names: tuple[str, ...] = ()
    second_names: tuple[str, ...] = ()  # names of results that give way to the others
    vague_names: tuple[str, ...] = ()  # names that mean something else where a file also has one of `names`
    usgs: Mapping[str, str] = field(default_factory=dict)
    fractions: bool = False  # its dissolved and total results are parameters of their own
    dissolved: str | None = None  # the code of its dissolved part, where that is another parameter
    total_of: str | None = None  # the element whose total it is: "Phosphorus, total" names it
    in_percent: str | None = None  # the parameter that a result in % belongs to
    replicate_factor: float = 2  # replicates that are further apart are held
    replicate_gap: float | None = None  # the same for scales with no true zero, where a factor means nothing
    sensor: bool = False  # loggers and gauges record it
    in_samples: bool = False  # it has a column in the `samples` table
    is_own: bool = False  # a workspace declares it
    is_catalogued: bool = True  # otherwise it is stored under the name that a file gave it

    @property
    def full_unit(self) -> str:
        return f"{self.unit} as {self.basis}" if self.basis else self.unit

    @property
    def equivalent_mass(self) -> float | None:
        """Milligrams in one milliequivalent."""
        return self.molar_mass / abs(self.charge) if self.molar_mass and self.charge else None


class OwnParameter(Section):
    """A [parameters.CODE] block. For a built-in code, it adds names or replaces ranges."""

    unit: str | None = Field(None, min_length=1)
    title: str | None = None
    names: list[str] = []
    possible: tuple[float, float] | None = None
    usual: tuple[float, float] | None = None

    @model_validator(mode="after")
    def _ranges_rise(self) -> Self:
        for key, bounds in (("possible", self.possible), ("usual", self.usual)):
            if bounds and bounds[0] >= bounds[1]:
                raise ValueError(f"{key} must be [lowest, highest]")
        return self


class Catalogue(Mapping[str, Parameter]):
    """Parameters by code. It never changes, so what is worked out from it can be cached."""

    def __init__(self, parameters: Mapping[str, Parameter]) -> None:
        self._parameters = dict(parameters)
        self.fingerprint = fingerprint([replace(parameter, title="") for parameter in parameters.values()])

    @classmethod
    def of(cls, entries: Mapping[str, Mapping[str, Any]]) -> Catalogue:
        """From entries in the form of parameters.toml."""
        parameters = {}
        for code, entry in entries.items():
            keys: dict[str, Any] = {key: tuple(item) if isinstance(item, list) else item for key, item in entry.items()}
            parameters[code] = whole = Parameter(code, **keys)
            for fraction in FRACTIONS if whole.fractions else ():
                part = f"{code}_{fraction}"
                title = f"{whole.title}, {fraction}"
                parameters[part] = replace(whole, code=part, title=title, names=(), usgs={}, fractions=False)
        return cls(parameters)

    def with_own(self, blocks: Mapping[str, OwnParameter]) -> Catalogue:
        return Catalogue({**self, **{code: self._declared(code, block) for code, block in blocks.items()}})

    def _declared(self, code: str, block: OwnParameter) -> Parameter:
        if not re.fullmatch(r"[a-z][a-z0-9_]*", code) or code == "wqi":
            raise ValueError(f"parameters.{code}: a code has small letters, digits and _, and is not wqi")
        if code not in self and block.unit is None:
            raise ValueError(f"parameters.{code}.unit is needed")
        parameter = self.get(code) or Parameter(code, code.replace("_", " ").capitalize(), block.unit or "")
        if block.unit and _plain_unit(block.unit) != _plain_unit(parameter.unit):
            raise ValueError(f"parameters.{code}.unit: {code} is built in, and is stored in {parameter.unit}")
        changes = block.model_dump(exclude_none=True, exclude={"unit", "names"})
        parameter = replace(parameter, **changes, names=(*parameter.names, *block.names), is_own=True)
        possible, usual = parameter.possible or ANY_VALUE, block.usual
        if usual and not possible[0] <= usual[0] < usual[1] <= possible[1]:
            raise ValueError(f"parameters.{code}.usual must lie within its possible range")
        return parameter

    def __getitem__(self, code: str) -> Parameter:
        return self._parameters[code]

    def __iter__(self) -> Iterator[str]:
        return iter(self._parameters)

    def __len__(self) -> int:
        return len(self._parameters)

    def __hash__(self) -> int:
        return hash(self.fingerprint)

    def __eq__(self, other: object) -> bool:
        return self is other


def _plain_unit(unit: str) -> str:
    return unit.casefold().replace("μ", "u")


PARAMETERS = Catalogue.of(declared("parameters"))
# The columns of the `samples` table, which the index and the models work on.
CODES = tuple(code for code, parameter in PARAMETERS.items() if parameter.in_samples)
