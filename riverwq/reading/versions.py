"""Sheets of one file that give the same result, as a raw and a corrected copy do. They are no replicates."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from riverwq.reading.cells.column import Cells
from riverwq.reading.readings import HELD, Readings, Verdict
from riverwq.reading.spelling.words import key
from schemas.errors import FileRejectedError, Suggestion
from schemas.records import SHEET_SHIFT

_LEAST_SHARED = 20  # results; fewer do not show that a sheet is a copy


def hold_disagreeing_sheets(readings: Readings) -> None:
    """Where one sheet is mostly a copy of another, the file is refused: a corrected date would count a sample twice."""
    results = _results(readings)
    shared = results[results.duplicated("spot", keep=False)]
    shared = shared[shared.groupby("spot")["sheet"].transform("nunique") > 1]
    # A sheet may have its own replicates, so it disagrees only if it lacks a value that another sheet has.
    values = shared.groupby("spot")["value"].transform("nunique")
    own_values = shared.groupby(["spot", "sheet"])["value"].transform("nunique")
    differs = (own_values == values).groupby(shared["spot"]).transform("any").eq(False)
    if not differs.any():
        return
    names = readings.texts["source_sheet"]
    sizes, common = results["sheet"].value_counts(), shared["sheet"].value_counts()
    for pair in _pairs_of_sheets(shared[differs]):
        if any(common[sheet] >= max(_LEAST_SHARED, sizes[sheet] / 2) for sheet in pair["sheet"]):
            raise _refusal(names, pair.index, int(differs.sum()))
    reason = "another sheet gives another value for it; correct the file, or name one as the source's `sheet`"
    readings.close(shared.index[differs].to_numpy(), Verdict(HELD, "sheets_disagree", reason))


def _results(readings: Readings) -> pd.DataFrame:
    """Each open reading's sheet, and one number each for what it is a result of and for its value."""
    numbers, texts = readings.numbers, readings.texts
    spot = {name: numbers[name] for name in ("sampled_at", "preference", "depth_m", "is_series")}
    spot |= {name: texts[name].codes for name in ("station_id", "parameter", "statistic", "zone")}
    spot["name"] = texts["raw_name"].renamed(key).codes
    value = {"value": numbers["value"].astype(np.float32), "censoring": texts["censoring"].codes}
    columns = {
        name: pd.util.hash_pandas_object(pd.DataFrame(parts, copy=False), index=False)
        for name, parts in (("spot", spot), ("value", value))
    }
    is_placed = readings.is_open & texts["station_id"].is_filled
    return pd.DataFrame(columns | {"sheet": numbers["cell"] >> SHEET_SHIFT})[is_placed]


def _pairs_of_sheets(results: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """For each sheet's first result, that result in each of the sheets that give it."""
    for spot in results.drop_duplicates("sheet")["spot"].unique():
        yield results[results["spot"] == spot].drop_duplicates("sheet")


def _refusal(names: Cells, rows: pd.Index, count: int) -> FileRejectedError:
    sheets = [names.text(row) for row in rows]
    return FileRejectedError(
        f"the sheets {' and '.join(map(repr, sheets))} seem to be versions of one table, and {count:,} of their "
        "results disagree; name the right one as the source's `sheet`",
        [Suggestion("", "sheet", sheet, why="if this one is right") for sheet in sheets],
    )
