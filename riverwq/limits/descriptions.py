"""A limit in words."""

from riverwq.limits.limit import Limit
from schemas.limit_rules import LimitSet, Rule, limit_set
from schemas.settings import Settings

_STATISTICS = {"mean": "the mean", "geomean": "the geometric mean", "median": "the median"}
_CHECK = "Check it against the law that binds you."


def describe(limit: Limit) -> str:
    """Such as `the mean of each year at most 0.6 µg/L`."""
    rule = limit.rule
    ends = {"at least": rule.min, "at most": rule.max}
    bounds = " and ".join(f"{words} {_written(end)}" for words, end in ends.items() if end is not None)
    unit = "" if rule.parameter == "ph" else rule.unit or limit.unit or ""
    parts = [f"{_subject(rule)} {bounds} {unit}".strip()]
    if rule.allowed_share:
        parts.append(f"but {100 * rule.allowed_share:g}% of each {rule.period}'s results may fail".replace("s's", "s'"))
    if rule.min_samples > 1:
        parts.append(f"from at least {rule.min_samples} samples")
    places = [*rule.stations, *(f"the group {group}" for group in rule.groups)]
    parts += [f"at {', '.join(places)}"] if places else []
    parts += [f"in the months {', '.join(map(str, rule.months))}"] if rule.months else []
    parts += [f"{word} {day}" for word, day in (("from", rule.start), ("until", rule.until)) if day]
    return ", ".join(parts)


def source_of(limit: Limit, settings: Settings) -> str:
    if limit.profile:
        is_own = limit.profile in settings.wqi.profiles
        return f"A standard of the WQI's {limit.profile} profile" + ("" if is_own else ", which is no legal limit")
    found = _set_of(limit, settings)
    return f"{found.source}. {found.caution} {_CHECK}" if found else "riverwq.toml"


def title_of(limit: Limit, settings: Settings) -> str:
    """Its name with no code in it."""
    if limit.profile:
        return f"{settings.catalogue[limit.rule.parameter].title} (WQI standard)"
    found = _set_of(limit, settings)
    return f"{found.title}:{limit.rule.name.partition(':')[2]}" if found else limit.rule.name


def _set_of(limit: Limit, settings: Settings) -> LimitSet | None:
    return next((found for found in map(limit_set, settings.limits.sets) if limit.rule in found.rules), None)


def _subject(rule: Rule) -> str:
    if rule.statistic == "each":
        return f"{rule.value} in each sample" if rule.value else "each result"
    statistic = _STATISTICS.get(rule.statistic, f"percentile {rule.statistic[1:]}")
    return f"{statistic} of {f'{rule.value} over ' if rule.value else ''}each {rule.period}"


def _written(end: float | str) -> str:
    return end if isinstance(end, str) else f"{end:.6g}"
