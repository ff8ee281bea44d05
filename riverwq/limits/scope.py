"""Which results a limit applies to, or why it applies to none."""

from functools import cached_property

import numpy as np
import pandas as pd

from riverwq.limits.judging import Tests
from riverwq.limits.limit import Limit
from riverwq.limits.ranges import Ranges, through
from riverwq.limits.results import Results
from riverwq.samples import month_number


class Scope:
    def __init__(self, samples: pd.DataFrame, stations: pd.DataFrame, results: Results) -> None:
        self.samples, self.results = samples, results
        self.station, self._ids = pd.factorize(samples["station_id"])
        self.times = samples["sampled_at"].to_numpy()
        facts = stations.set_index("station_id")
        self._names = _stations_by_name(facts["former_ids"]) | {station: [station] for station in facts.index}
        self._groups = _stations_by_name(facts["groups"].str.casefold())

    def tests(self, limit: Limit, is_left: np.ndarray) -> Tests | None:
        """`is_left` marks the samples that it may take at all. None where it has no result to test."""
        if not self.results.has(limit.rule.parameter):
            return None
        found = self.results.of(limit.rule.parameter)
        rows = np.flatnonzero(~np.isnan(found.low) & is_left & self._is_covered(limit))
        if not len(rows):
            return None
        inputs = {name: self._input(limit, name, rows) for name in limit.inputs}
        if limit.value:
            found = through(limit.value, {name: inputs[name] for name in limit.value.inputs})
            return Tests(limit, rows, found.map(lambda values: np.broadcast_to(values, len(rows))), inputs)
        return Tests(limit, rows, found.at(rows), inputs)

    def note(self, limit: Limit, tests: Tests | None) -> str | None:
        """What keeps the limit from being applied."""
        rule = limit.rule
        notes = [f"there is no station {one}" for one in rule.stations if one not in self._names]
        notes += [f"no station is in the group {one}" for one in rule.groups if one.casefold() not in self._groups]
        if not self.results.has(rule.parameter):
            notes.append(f"no sample has {rule.parameter}")
        elif tests is None and not notes:
            notes.append(
                f"no result of {rule.parameter} is left for it: other limits or profiles take them all"
                if limit.profile
                else f"no sample of its stations and dates has {rule.parameter}"
            )
        for name, ranges in tests.inputs.items() if tests else ():
            if (lacking := int(np.isnan(ranges.low).sum())) and rule.statistic == "each":
                notes.append(f"{lacking:,} of {len(ranges.low):,} samples with {rule.parameter} lack {name}")
            elif lacking == len(ranges.low):
                notes.append(f"no sample with {rule.parameter} has {name}")
        return "; ".join(notes) or None

    def _input(self, limit: Limit, name: str, rows: np.ndarray) -> Ranges:
        default = Ranges.exact(np.full(len(rows), limit.rule.defaults.get(name, np.nan)))
        return self.results.of(name).at(rows).otherwise(default)

    def _is_covered(self, limit: Limit) -> np.ndarray:
        rule, covered = limit.rule, np.ones(len(self.station), bool)
        if limit.profile:
            covered &= (self.samples["profile"] == limit.profile).to_numpy()
        if rule.stations or rule.groups:
            named = [station for one in rule.stations for station in self._names.get(one, [])]
            named += [station for one in rule.groups for station in self._groups.get(one.casefold(), [])]
            covered &= self._ids.isin(named)[self.station]
        if rule.months:
            covered &= np.isin(self._calendar_months, rule.months)
        if rule.start:
            covered &= self.times >= np.datetime64(rule.start)
        if rule.until:
            covered &= self.times < np.datetime64(rule.until) + np.timedelta64(1, "D")
        return covered

    @cached_property
    def _calendar_months(self) -> np.ndarray:
        return month_number(self.times) % 12 + 1


def _stations_by_name(lists: pd.Series) -> dict[str, list[str]]:
    """From each station's groups or former ids, joined by commas."""
    stations: dict[str, list[str]] = {}
    for station, names in lists.dropna().items():
        for name in names.split(", "):
            stations.setdefault(name, []).append(station)
    return stations
