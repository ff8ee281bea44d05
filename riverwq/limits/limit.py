"""A rule that is ready to apply: its formulas are parsed, and its names and its unit are checked."""

from dataclasses import dataclass
from difflib import get_close_matches

import numpy as np

from riverwq.limits.formulas import Formula, parse_formula
from riverwq.limits.results import WORKED_OUT
from riverwq.limits.units import to_stored
from schemas.errors import UsageError
from schemas.limit_rules import Rule
from schemas.parameters import Catalogue
from schemas.settings import Settings


@dataclass(frozen=True)
class Limit:
    rule: Rule
    minimum: Formula
    maximum: Formula
    value: Formula | None  # what is judged, where that is not the parameter's own result
    scale: float  # with `shift`, from the rule's unit to the stored one
    shift: float
    unit: str | None  # of what is judged
    profile: str | None = None  # the WQI profile whose standard it is

    @property
    def inputs(self) -> list[str]:
        formulas = (self.minimum, self.maximum, self.value)
        return list(dict.fromkeys(name for formula in formulas if formula for name in formula.inputs))


def limits_of(settings: Settings) -> list[Limit]:
    """The user's rules and sets, and then the standards of the profiles in use."""
    limits = [_checked(rule, settings.catalogue) for rule in settings.limits.in_force]
    own_names = {limit.rule.name for limit in limits}
    for name, profile in settings.wqi.in_use.items() if settings.limits.profile else ():
        for code, standard in profile.items():
            low, high = (bound if np.isfinite(bound) else None for bound in standard.limits_of(code))
            rule = Rule(name=f"{name} profile: {code}", parameter=code, min=low, max=high)
            if rule.name in own_names:
                raise UsageError(f"riverwq.toml: limits: {rule.name!r} is the name of a standard. Choose another")
            limits.append(_checked(rule, settings.catalogue, name))
    return limits


def _checked(rule: Rule, catalogue: Catalogue, profile: str | None = None) -> Limit:
    key = "parameter"
    try:
        _require_known(rule.parameter, list(catalogue))
        formulas = {"min": Formula((-np.inf,)), "max": Formula((np.inf,))}
        for key in (key for key in ("min", "max", "value") if getattr(rule, key) is not None):
            formulas[key] = _formula(getattr(rule, key), catalogue)
        key = "defaults"
        for name in rule.defaults:
            _require_known(name, [name for formula in formulas.values() for name in formula.inputs], "the formulas")
        key = "unit"
        found = to_stored(rule.unit, rule.parameter, catalogue)
        if rule.value and (found.scale, found.shift) != (1, 0):
            raise ValueError(
                "the formula in `value` works in the stored units. Convert within it, and leave out `unit`"
            )
    except ValueError as error:
        raise UsageError(f'riverwq.toml: limits.rules."{rule.name}".{key}: {error}') from None
    unit = rule.unit if rule.value else catalogue[rule.parameter].full_unit
    return Limit(rule, formulas["min"], formulas["max"], formulas.get("value"), found.scale, found.shift, unit, profile)


def _formula(text: str | float, catalogue: Catalogue) -> Formula:
    formula = parse_formula(text)
    for name in formula.inputs:
        _require_known(name, [*catalogue, *WORKED_OUT])
    if not formula.inputs and not np.isfinite(formula({})):
        raise ValueError("it does not give a number")
    return formula


def _require_known(code: str, known: list[str], where: str = "the catalogue") -> None:
    if code not in known:
        near = get_close_matches(code.lower(), set(known), 3)
        advice = f"Did you mean {' or '.join(near)}?" if near else "A [parameters] block can declare one of your own"
        raise ValueError(f"{code!r} is no parameter of {where}. {advice}")
