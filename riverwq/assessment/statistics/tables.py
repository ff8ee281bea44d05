"""The published tables of trends and statistics.

`results` is in any order. It has `station_id` and `parameter` (categorical), `sampled_at`, `value`, and `bound`, which
is -1 for `<`, 1 for `>` and otherwise 0. A censored result's value is its bound, or NaN if it gave none.
`held` has the `station_id`, `parameter` and `sampled_at` of the results that are held in quarantine.
"""

import pandas as pd

from riverwq.assessment.statistics.series import KEY, SortedSeries, sort_series
from riverwq.assessment.statistics.trend_figures import WHOLE_RECORD
from riverwq.assessment.statistics.trends import trends_over
from riverwq.assessment.statistics.yearly import yearly_statistics

RECENT_YEARS = (5, 10, 15)


def statistics_tables(results: pd.DataFrame, held: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """All three tables, from one sort of the results."""
    series = sort_series(results)
    return _trend_tables(series, held) | {"station_statistics": yearly_statistics(series)}


def trend_tables(results: pd.DataFrame, held: pd.DataFrame) -> dict[str, pd.DataFrame]:
    return _trend_tables(sort_series(results), held)


def station_statistics(results: pd.DataFrame) -> pd.DataFrame:
    return yearly_statistics(sort_series(results))


def _trend_tables(series: SortedSeries, held: pd.DataFrame) -> dict[str, pd.DataFrame]:
    recent = pd.concat([trends_over(series, held, years).assign(years=years) for years in RECENT_YEARS])
    recent.insert(len(KEY), "years", recent.pop("years"))
    return {
        "trends": trends_over(series, held, WHOLE_RECORD),
        "recent_trends": recent.sort_values([*KEY, "years"], ignore_index=True),
    }
