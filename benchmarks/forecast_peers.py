"""Other forecasters' answers to our cases. They take minutes, so each set is kept beside the peers' environments."""

import hashlib
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import HERE, PEERS, output, peer_python
from riverwq.samples import month_number

ANSWER = ["predicted", "lower_90", "upper_90"]
FORECASTERS = {
    "Chronos-2": ("chronos_2.py", "chronos-forecasting==3.0.0", "torch==2.13.0"),
    "AutoETS": ("auto_ets.py", "statsforecast==2.1.1"),
}
MOST_ORIGINS = 400


def thinned(cases: pd.DataFrame) -> pd.DataFrame:
    """The cases of at most MOST_ORIGINS pairs of a station and a month of issue, drawn by their hash."""
    draws = pd.util.hash_pandas_object(cases[["station_id", "issued_month"]], index=False)
    return cases[draws.rank(method="dense") <= MOST_ORIGINS].sort_values(["station_id", "issued_month", "sampled_at"])


def peer_forecasts(peer: str, means: pd.DataFrame, cases: pd.DataFrame) -> pd.DataFrame:
    """`means` are the monthly means, of which the peer is shown those up to each case's month of issue."""
    script, *requirements = FORECASTERS[peer]
    months = {"issued": month_number(cases["issued_month"]), "month": month_number(cases["sampled_at"])}
    texts = {
        "means.csv": means[["station_id", "month", "y"]].to_csv(index=False, float_format="%.6g"),
        "cases.csv": cases[["station_id"]].assign(**months).to_csv(index=False),
    }
    asked = "".join([*requirements, (HERE / "peers" / script).read_text(), *texts.values()])
    kept = PEERS / "forecasts" / hashlib.sha256(asked.encode()).hexdigest()
    if not kept.exists():
        with tempfile.TemporaryDirectory() as folder:
            for name, text in texts.items():
                Path(folder, name).write_text(text)
            answers = output(peer_python(*requirements), HERE / "peers" / script, *(Path(folder, n) for n in texts))
        kept.parent.mkdir(exist_ok=True)
        kept.write_text(answers)
    # Neither EC nor the WQI is ever negative, and the peers are given the benefit of knowing that.
    return pd.DataFrame(np.loadtxt(kept, ndmin=2).clip(min=0), cases.index, ANSWER)
