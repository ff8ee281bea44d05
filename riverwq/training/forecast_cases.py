"""Cases for forecasts of a station's monthly mean, from what was known in the month of issue."""

import numpy as np
import pandas as pd

from riverwq.samples import KEYS, month_number, month_start
from riverwq.training.cases import as_cases
from riverwq.training.forecast_features import COMPANIONS, SUB_INDEX, Asked, features
from riverwq.training.past import so_far
from riverwq.training.tracking import LIVELY, Track
from riverwq.training.wrappers import LOG_SHIFT
from riverwq.wqi import by_profile, sub_indices
from schemas.settings import WqiSettings

HORIZONS = (1, 2, 3)
ACTIVE_WITHIN = 3  # usual intervals
SMOOTHINGS = {"fast": 0.5, "medium": 0.25, "slow": 0.08}


def monthly_means(samples: pd.DataFrame, quantity: str) -> pd.DataFrame:
    rows = samples.loc[samples[quantity].notna(), ["station_id", "source", "sampled_at", quantity]]
    months = rows.groupby(["station_id", month_number(rows["sampled_at"])], sort=False)
    means = months.agg(source=("source", "first"), y=(quantity, "mean"))
    return means.rename_axis(["station_id", "month"]).reset_index()


def forecast_cases(quantity: str, samples: pd.DataFrame, settings: WqiSettings) -> pd.DataFrame:
    """Each observed month, as forecast from each of the three months before it."""
    network = _Network(quantity, samples, settings)
    own = network.own
    rows = np.repeat(np.arange(len(own.month)), len(HORIZONS))
    origin = own.month[rows] - np.resize(HORIZONS, len(rows))
    return network.cases(Asked(own.station[rows], origin, own.month[rows]), own.values[rows])


def forecast_questions(quantity: str, samples: pd.DataFrame, settings: WqiSettings) -> pd.DataFrame:
    """The three months after each source's latest one, and as revisions those after each of the three before it.

    A month is asked about only until its station has a value in it, or after it.
    """
    network = _Network(quantity, samples, settings)
    own = network.own
    grid = np.meshgrid(np.flatnonzero(np.roll(own.is_first, -1)), (0, *HORIZONS), HORIZONS, indexing="ij")
    last, months_back, horizon = (part.ravel() for part in grid)
    ends = samples.groupby("source")["sampled_at"].max()
    origin = month_number(ends[network.stations["source"]])[own.station[last]] - months_back
    is_open = origin + horizon > own.month[last]
    asked = Asked(own.station[last][is_open], origin[is_open], (origin + horizon)[is_open])
    questions = network.cases(asked, np.full(is_open.sum(), np.nan))
    return questions.assign(
        is_revision=month_number(questions["issued_month"]) < month_number(ends[questions["source"]]),
        inputs_hash=_inputs_hash(questions, quantity, samples, settings),
    )


def _inputs_hash(questions: pd.DataFrame, quantity: str, samples: pd.DataFrame, settings: WqiSettings) -> np.ndarray:
    """Of all that the source has measured up to the month of issue, of the parameters that such a forecast reads."""
    own = {code for profile in settings.in_use.values() for code in profile} if quantity == "wqi" else {quantity}
    values = samples[sorted({*own, *COMPANIONS[quantity], "discharge"})].dropna(how="all").round(9)
    rows = samples.loc[values.index, [*KEYS, "source", "river", "river_km"]].join(values)
    hashes, months = pd.util.hash_pandas_object(rows, index=False).to_numpy(), month_number(rows["sampled_at"])
    rows_of, found = rows.groupby("source").indices, np.zeros(len(questions), np.uint64)
    origins = month_number(questions["issued_month"])
    for (source, origin), places in questions.groupby(["source", origins]).indices.items():
        found[places] = hashes[rows_of[source][months[rows_of[source]] <= origin]].sum()
    return found.view(np.int64)


class _Network:
    """The stations, numbered in order, with the monthly means of all that their forecasts read."""

    def __init__(self, quantity: str, samples: pd.DataFrame, settings: WqiSettings) -> None:
        values = samples[[quantity, *COMPANIONS[quantity], "discharge"]]
        if quantity == "wqi":
            # An index over another set of parameters is another quantity.
            present = samples[samples["is_present_set"]]
            parts = [sub_indices(rows, profile) for _, profile, rows in by_profile(present, settings)]
            values = values.assign(wqi=present["wqi"])
            values = values.join(pd.concat(parts).add_prefix(SUB_INDEX)) if parts else values
        self.quantity = quantity
        self.stations = samples[["station_id", "source", "river", "river_km"]].drop_duplicates("station_id")
        self.means = values.groupby(
            [pd.factorize(samples["station_id"])[0], month_number(samples["sampled_at"])]
        ).mean()
        self.own = Track(self.means[quantity], LOG_SHIFT, LIVELY)

    def cases(self, asked: Asked, y: np.ndarray) -> pd.DataFrame:
        """Those of stations that were still being sampled in the month of issue."""
        own, last = self.own, self.own.last_row(asked.station, asked.origin)
        is_active = (last >= 0) & (asked.origin - own.month[last] <= ACTIVE_WITHIN * self._usual_intervals()[last])
        asked, last = Asked(asked.station[is_active], asked.origin[is_active], asked.month[is_active]), last[is_active]
        rows = self.stations.iloc[asked.station].reset_index(drop=True).assign(sampled_at=month_start(asked.month))
        cases = as_cases(
            rows,
            y=y[is_active],
            asked_at=month_start(asked.origin + 1),
            issued_month=month_start(asked.origin),
            situation=np.array(["", "1 month ahead", "2 months ahead", "3 months ahead"])[asked.month - asked.origin],
            last_value=own.values[last],
        )
        if cases.empty:
            return cases
        inputs = features(own, self.means, self.stations, self.quantity, asked)
        return cases.assign(**self._baselines(last, asked.month), **inputs)

    def _usual_intervals(self) -> np.ndarray:
        """In months: the median of the last five gaps. A station seen once is taken as monthly."""
        gaps = pd.Series(np.where(self.own.is_first, np.nan, np.diff(self.own.month, prepend=0)))
        return gaps.groupby(self.own.station).rolling(5, min_periods=1).median().fillna(1).to_numpy()

    def _baselines(self, last: np.ndarray, month: np.ndarray) -> dict[str, np.ndarray]:
        """A baseline may be served, so it too is kept from following one outlier."""
        station, values = self.own.station, self.own.tempered
        median = _median_so_far(values, station, last, station[last])
        seasonal = _median_so_far(
            values, station * 4 + self.own.month % 12 // 3, last, station[last] * 4 + month % 12 // 3
        )
        return {
            "b_last": values[last],
            "b_station_median": median,
            "b_seasonal_median": np.where(np.isnan(seasonal), median, seasonal),
            **{f"b_{name}": so_far(values, station, alpha, inclusive=True)[last] for name, alpha in SMOOTHINGS.items()},
        }


def _median_so_far(values: np.ndarray, groups: np.ndarray, last: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The median of each wanted group's values up to row `last`, or NaN where it has none."""
    medians = pd.Series(values).groupby(groups).expanding().median()
    keys = medians.index.get_level_values(0).to_numpy() * len(values) + medians.index.get_level_values(1).to_numpy()
    found = np.searchsorted(keys, wanted * len(values) + last, side="right") - 1
    return np.where((found >= 0) & (keys[found] // len(values) == wanted), medians.to_numpy()[found], np.nan)
