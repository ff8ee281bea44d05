"""The [limits] of riverwq.toml, and the built-in sets of limit_sets.toml, which are rules of the same form."""

import re
from collections import Counter
from datetime import date
from functools import cache
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, field_validator, model_validator

from schemas.declarations import Section, declared

_LONGEST_FORMULA = 1000
_STATISTIC = re.compile(r"each|mean|geomean|median|p(?:[1-9]\d?|0[1-9])(?:\.\d+)?")
_PERIOD = re.compile(r"year|water year|quarter|month|(?:[2-9]|10) years|[1-9]\d{0,2} days")


class Rule(Section):
    """One limit. docs/limits.md says what each key means."""

    model_config = ConfigDict(validate_by_name=True)

    name: str = Field(min_length=1)
    parameter: str
    min: float | str | None = None
    max: float | str | None = None
    unit: str | None = None
    value: str | None = None
    defaults: dict[str, float] = {}
    stations: list[str] = []
    groups: list[str] = []
    months: list[Annotated[int, Field(ge=1, le=12)]] = []
    start: date | None = Field(None, alias="from")
    until: date | None = None
    statistic: str = "each"
    period: str = "year"
    allowed_share: float = Field(0, ge=0, lt=1)
    min_samples: int = Field(1, ge=1)
    non_detects: Literal["range", "half"] = "range"

    @field_validator("min", "max", "value", mode="before")
    @classmethod
    def _is_a_number_or_a_formula(cls, given: Any) -> Any:
        if isinstance(given, bool) or not isinstance(given, int | float | str | None) or given != given:
            raise ValueError('write a number, or a formula in quotes such as "0.5 * hardness"')
        if len(str(given)) > _LONGEST_FORMULA:
            raise ValueError(f"a formula may have up to {_LONGEST_FORMULA} characters")
        return given

    @field_validator("statistic", "period")
    @classmethod
    def _in_small_letters(cls, text: str) -> str:
        return " ".join(text.replace("_", " ").lower().split())

    @model_validator(mode="after")
    def _can_be_judged(self) -> Self:
        if self.min is None and self.max is None:
            raise ValueError("it needs min, max or both")
        if isinstance(self.min, float) and isinstance(self.max, float) and self.min > self.max:
            raise ValueError("min is above max")
        if self.start and self.until and self.start > self.until:
            raise ValueError("from is later than until")
        if not _STATISTIC.fullmatch(self.statistic):
            raise ValueError(f"statistic {self.statistic!r} is none of each, mean, geomean, median or p1 to p99")
        if not _PERIOD.fullmatch(self.period):
            raise ValueError(
                f"period {self.period!r} is none of year, water year, quarter, month, 2 to 10 years or 1 to 999 days"
            )
        if self.allowed_share and self.statistic != "each":
            raise ValueError(f"allowed_share counts single results, so it cannot go with the {self.statistic}")
        if self.non_detects == "half" and self.statistic == "each":
            raise ValueError('non_detects = "half" is for a statistic of a period, such as the mean')
        return self


class LimitSet(Section):
    title: str
    source: str  # with its date
    caution: str
    rules: list[Rule]


@cache
def limit_set(name: str) -> LimitSet:
    """Its rules' names begin with its own."""
    block = declared("limit_sets")[name]
    rules = [rule | {"name": f"{name}: {rule['name']}"} for rule in block["rules"]]
    return LimitSet(title=block["title"], source=block["source"], caution=block["caution"], rules=rules)


class LimitSettings(Section):
    sets: list[str] = []
    rules: list[Rule] = []
    skip: list[str] = []
    profile: bool = True

    @property
    def in_force(self) -> list[Rule]:
        return [rule for rule in self._all if rule.name not in self.skip]

    @property
    def _all(self) -> list[Rule]:
        return [*self.rules, *(rule for name in dict.fromkeys(self.sets) for rule in limit_set(name).rules)]

    @model_validator(mode="after")
    def _names_are_known(self) -> Self:
        for name in (name for name in self.sets if name not in declared("limit_sets")):
            raise ValueError(f"sets: {name!r} is none of {', '.join(declared('limit_sets'))}")
        names = Counter(rule.name for rule in self._all)
        for name in (name for name, count in names.items() if count > 1):
            raise ValueError(f"two rules are named {name!r}. Give each a name of its own")
        for name in (name for name in self.skip if name not in names):
            raise ValueError(f"skip: no rule is named {name!r}. The table `limits` has their names")
        return self
