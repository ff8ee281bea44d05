"""How well each station keeps to its own sampling rhythm."""

from datetime import date

import numpy as np
import pandas as pd

from riverwq.samples import by_station

SILENT_AFTER = 3  # usual intervals
_MONTH = 30  # days; files come monthly, so a station is not missed sooner than its file
_YEAR = 365  # taken for a station that was visited once
_RHYTHM_VISITS = 9


def completeness(samples: pd.DataFrame, month: date) -> pd.DataFrame:
    days = samples["sampled_at"].to_numpy().astype("datetime64[D]")
    has_wqi = samples["wqi"].notna().to_numpy()
    is_closed = (samples["closed"] < pd.Timestamp(month) + pd.offsets.MonthBegin()).to_numpy()
    rows = [
        {"station_id": station, "share_with_wqi": has_wqi[at].mean()}
        | _rhythm(np.unique(days[at]), np.datetime64(month))
        | ({"is_silent": False} if is_closed[at.start] else {})
        for station, at in by_station(samples)
    ]
    return pd.DataFrame(rows)


def _rhythm(visits: np.ndarray, today: np.datetime64) -> dict[str, object]:
    gaps = np.diff(visits).astype(float)
    # Each gap is held against those around it, since a station's programme changes over the years.
    rhythms = (
        np.median(np.lib.stride_tricks.sliding_window_view(gaps, min(len(gaps), _RHYTHM_VISITS)), axis=1)
        if len(gaps)
        else gaps
    )
    nearest = np.clip(np.arange(len(gaps)) - _RHYTHM_VISITS // 2, 0, len(rhythms) - 1)
    missed = int(np.maximum(np.round(gaps / rhythms[nearest]) - 1, 0).sum())
    usual = rhythms[-1] if len(gaps) else np.nan
    quiet = max(int((today - visits[-1]).astype(int)), 0)
    return {
        "first_visit": visits[0],
        "last_visit": visits[-1],
        "visits": len(visits),
        "visits_missed": missed,
        "share_made": len(visits) / (len(visits) + missed),
        "usual_interval_days": usual,
        "days_since_visit": quiet,
        "is_silent": bool(quiet > SILENT_AFTER * (max(usual, _MONTH) if len(gaps) else _YEAR)),
    }
