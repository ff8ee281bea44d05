"""The table of trends over one period: significance, its wording, and why a figure is missing."""

import numpy as np
import pandas as pd
from scipy.special import erfc

from riverwq.assessment.statistics.series import FIRST_YEAR, KEY, SortedSeries, months_and_days
from riverwq.assessment.statistics.trend_figures import FIGURES, WHOLE_RECORD, fill_figures

SIGNIFICANCE = 0.05
VERY_LIKELY, LIKELY = 0.9, 0.67
MOST_HELD = 0.1  # of a period's results
LEAST_RESULTS = 10  # for a row that only tells of held results
_SLOPES = ["slope_per_year", "slope_lower_90", "slope_upper_90"]
_WHOLE_NUMBERS = ["pairs", "first_year", "last_year", "score"]
COLUMNS = [
    *(*KEY, "trend", "slope_per_year", "p_value", "kendall_tau", "pairs", "first_year", "last_year", "share_censored"),
    *("slope_lower_90", "slope_upper_90", "confidence", "confidence_words", "score", "variance"),
    *("share_non_detects", "note"),
]


def trends_over(series: SortedSeries, held: pd.DataFrame, years: int) -> pd.DataFrame:
    """Over the last `years`, up to the newest month of any series, or over the WHOLE_RECORD."""
    held = held.dropna(subset="sampled_at")
    held = held[KEY].astype("str").assign(month=months_and_days(held["sampled_at"])[0])
    last_months = series.results["month"][series.edges[1:] - 1]
    newest_month = int(last_months.max()) if len(last_months) else 0

    def figures_of(edges: np.ndarray) -> np.ndarray:
        figures = np.full((len(edges) - 1, len(FIGURES)), np.nan)
        fill_figures(series.results, edges, years, newest_month, figures)
        return figures

    table = series.keys.join(pd.DataFrame(series.in_batches(figures_of), columns=FIGURES))
    table = _without_held_series(table, held, years, newest_month)
    table = table[table["pairs"].notna() | table["note"].notna()].reset_index(drop=True)
    table = _with_slopes_explained(_with_significance(table))
    table["first_year"] = table["first_month"] // 12 + FIRST_YEAR
    table["last_year"] = table["last_month"] // 12 + FIRST_YEAR
    return table[COLUMNS].astype(dict.fromkeys(_WHOLE_NUMBERS, "Int64"))


def _without_held_series(table: pd.DataFrame, held: pd.DataFrame, years: int, newest_month: int) -> pd.DataFrame:
    """A note in place of the figures where much is held. Results are held for their values, so the rest is biased."""
    if years != WHOLE_RECORD:
        held = held[held["month"].between(newest_month - 12 * years + 1, newest_month)]
    counts = held.groupby(KEY, as_index=False)["month"].agg(held="size", first_held="min", last_held="max")
    table = table.merge(counts, on=KEY, how="outer")
    total = table["results"].fillna(0) + table["held"]
    is_expected = total >= LEAST_RESULTS
    if years != WHOLE_RECORD:
        is_expected &= np.fmin(table["first_month"], table["first_held"]) <= newest_month - 12 * (years - 1)
        is_expected &= np.fmax(table["last_month"], table["last_held"]) > newest_month - 12
    is_held = (table["held"] > MOST_HELD * total) & (is_expected | table["pairs"].notna())
    notes = [
        f"Not tested: {count:,.0f} of {all_results:,.0f} results are held in quarantine."
        for count, all_results in zip(table["held"][is_held], total[is_held], strict=True)
    ]
    table.loc[is_held, FIGURES] = np.nan
    return table.assign(note=pd.Series(notes, index=table.index[is_held], dtype="str"))


def _with_significance(table: pd.DataFrame) -> pd.DataFrame:
    z = (table["score"].abs() - 1).clip(lower=0) / np.sqrt(table["variance"].clip(lower=1e-12))
    p_value = erfc(z / np.sqrt(2))
    confidence = 1 - p_value / 2
    direction = pd.Series(np.where(table["score"] > 0, "rising", "falling"), dtype="str")
    words = ("very likely " + direction).where(confidence > VERY_LIKELY, "likely " + direction)
    return table.assign(
        p_value=p_value,
        kendall_tau=table["score"] / table["pairs"],
        trend=direction.where(p_value < SIGNIFICANCE, "no trend"),
        confidence=confidence,
        confidence_words=words.where(confidence > LIKELY, "indeterminate").where(confidence.notna()),
    )


def _with_slopes_explained(table: pd.DataFrame) -> pd.DataFrame:
    """A direction never stands beside a slope of 0, and a slope that the pairs cannot bound is left empty."""
    is_tied = (table["slope_per_year"] == 0) & (table["confidence"] > LIKELY)
    slope = table["slope_per_year"].mask(is_tied, table["slope_among_ties"])
    lower, upper = np.minimum(table["slope_lower_90"], slope), np.maximum(table["slope_upper_90"], slope)
    table = table.assign(slope_per_year=slope, slope_lower_90=lower, slope_upper_90=upper)
    table[_SLOPES] = table[_SLOPES].where(np.isfinite(table[_SLOPES]))
    table.loc[is_tied, "note"] = "Many results are equal, so the slope is interpolated and only a rough size."
    has_no_slope = table["pairs"].notna() & table["slope_per_year"].isna()
    table.loc[has_no_slope, "note"] = "Too few results are measured values to give a slope."
    return table
