"""The published tables of the limits: `limits`, `compliance`, `exceedances` and `ccme_wqi`."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pandas as pd

from riverwq.limits.ccme import ccme_wqi
from riverwq.limits.descriptions import describe, source_of, title_of
from riverwq.limits.judging import Tests, compliance
from riverwq.limits.limit import Limit, limits_of
from riverwq.limits.periods import periods_of
from riverwq.limits.ranges import CANNOT_TELL, FAIL, PASS
from riverwq.limits.results import Results, element_of
from riverwq.limits.scope import Scope
from riverwq.samples import KEYS
from schemas.settings import Settings


@dataclass(frozen=True)
class Judgement:
    tables: dict[str, pd.DataFrame]
    breaches: np.ndarray  # for each sample, how many of its parameters fail a limit


def judge_limits(samples: pd.DataFrame, stations: pd.DataFrame, results: Results, settings: Settings) -> Judgement:
    scope, breaches = Scope(samples, stations, results), np.zeros(len(samples), int)
    limits, periods, exceedances = list[dict[str, object]](), list[pd.DataFrame](), list[pd.DataFrame]()

    def element(limit: Limit) -> str:
        return element_of(limit.rule.parameter, settings.catalogue)

    def by_parameter() -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """A result that several limits test is one test, with the worst of their outcomes."""
        for _, group in groupby(sorted(limits_of(settings), key=element), element):
            outcomes, excursions = np.full(len(samples), -1, np.int8), np.zeros(len(samples))
            is_decided = {end: np.zeros(len(samples), bool) for end in ("min", "max")}
            for limit in group:
                # A profile's standard, which comes last, tests the results that no limit of the user's has decided.
                ends = [is_decided[end] for end in is_decided if getattr(limit.rule, end) is not None]
                tests = scope.tests(limit, ~np.all(ends, axis=0) | (limit.profile is None))
                limits.append(_summary(limit, tests, scope, settings))
                if tests:
                    periods.append(_compliance(tests, scope))
                if tests and limit.rule.statistic == "each":
                    for decided in ends:
                        decided[tests.samples] |= tests.outcomes != CANNOT_TELL
                    exceedances.append(_exceedances(tests, scope))
                    outcomes[tests.samples] = np.maximum(outcomes[tests.samples], tests.outcomes)
                    excursions[tests.samples] = np.maximum(excursions[tests.samples], tests.excursions)
            if (outcomes >= 0).any():
                breaches[outcomes == FAIL] += 1
                yield outcomes, excursions

    index = ccme_wqi(samples, by_parameter())
    tables = {
        "limits": pd.DataFrame(limits),
        "compliance": pd.concat(periods or [pd.DataFrame()]),
        "exceedances": pd.concat(exceedances or [pd.DataFrame()]),
        "ccme_wqi": index,
    }
    return Judgement(tables, breaches)


def _compliance(tests: Tests, scope: Scope) -> pd.DataFrame:
    rule = tests.limit.rule
    periods = periods_of(rule, scope.station[tests.samples], scope.times[tests.samples])
    stations = scope.samples["station_id"].array.take(tests.samples[periods.members[periods.offsets]])
    table = compliance(tests, periods)
    if "worst" in table:
        table = table.assign(**_as_reported(tests, table.pop("worst").to_numpy(), scope))
    return table.assign(station_id=stations, limit_name=rule.name, parameter=rule.parameter)


def _exceedances(tests: Tests, scope: Scope) -> pd.DataFrame:
    at = np.flatnonzero(tests.outcomes != PASS)
    fails, rows = tests.outcomes[at] == FAIL, scope.samples[KEYS].iloc[tests.samples[at]]
    return rows.assign(
        **_as_reported(tests, at, scope),
        standard=tests.standard[at],
        is_minimum=tests.is_minimum[at],
        outcome=pd.Categorical.from_codes(fails.astype(int), ["cannot tell", "fail"]),
        excursion=np.where(fails, tests.excursions[at], np.nan),
        limit_name=tests.limit.rule.name,
    )


def _as_reported(tests: Tests, at: np.ndarray, scope: Scope) -> dict[str, object]:
    """A non-detect with its limit, and a fraction that stood in under its own name."""
    rule = tests.limit.rule
    reported = scope.results.as_reported(rule.parameter, tests.samples[at])
    is_reported = reported["parameter"].notna().to_numpy() & (rule.value is None)
    bound = np.where(is_reported, reported["bound"], 0)
    return {
        "parameter": reported["parameter"].fillna(rule.parameter).array,
        "value": np.where(is_reported, reported["value"], tests.found.value[at]),
        "censoring": pd.Categorical.from_codes(np.array([-1, 1, 0])[bound], ["<", ">"]),
    }


def _summary(limit: Limit, tests: Tests | None, scope: Scope, settings: Settings) -> dict[str, object]:
    has_inputs = tests is not None and all((~np.isnan(ranges.low)).any() for ranges in tests.inputs.values())
    return {
        "limit_name": limit.rule.name,
        "title": title_of(limit, settings),
        "parameter": limit.rule.parameter,
        "statistic": limit.rule.statistic,
        "period": limit.rule.period,
        "description": describe(limit),
        "unit": limit.unit,
        "source": source_of(limit, settings),
        "is_of_a_profile": limit.profile is not None,
        "is_applied": has_inputs,
        "results": len(tests.samples) if tests else 0,
        "note": scope.note(limit, tests),
    }
