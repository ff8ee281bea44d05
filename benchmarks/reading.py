"""Reading and converting Water Quality Portal results, beside harmonize-wq: python -m benchmarks.reading."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import HERE, output, peer_python, report, seconds, shared
from riverwq.intake import take_in
from schemas.sources import Source


def write_results(path: Path, count: int) -> None:
    """Real conductivity rows, in all their units, each made a sample of its own with a value of its own."""
    real = pd.read_csv(shared("data/wqp_legacy_conductivity.csv"), dtype=str)
    real = real.assign(ResultMeasureValue=pd.to_numeric(real["ResultMeasureValue"], errors="coerce"))
    real = real[(real["CharacteristicName"] == "Conductivity") & real["ResultMeasureValue"].notna()]
    real = real[~real["ActivityTypeCode"].str.contains("Blank")]  # we would only set those aside
    rng, place = np.random.default_rng(0), np.arange(count)
    rows = real.iloc[rng.integers(len(real), size=count)]
    rows.assign(
        MonitoringLocationIdentifier=[f"STATION-{number}" for number in place % 500],
        ActivityStartDate=np.datetime64("2015-01-01") + place // 500,
        ResultMeasureValue=(rows["ResultMeasureValue"] * rng.uniform(0.8, 1.2, count)).round(2),
    ).to_csv(path, index=False)


def read(path: Path) -> None:
    """Validation and replicates included, which the peer does not do."""
    take_in(path.read_bytes(), Source())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        small, large = Path(folder, "small.csv"), Path(folder, "large.csv")
        write_results(small, 100_000)
        write_results(large, 1_000_000)
        theirs = float(output(peer_python("harmonize-wq==0.6.1"), HERE / "peers" / "time_harmonize.py", small))
        print(take_in(small.read_bytes(), Source()).counts)
        ours, tenfold = seconds(partial(read, small), 5), seconds(partial(read, large))
    report("100,000 results, × harmonize-wq's speed", theirs / ours, least=20, detail=f"{ours:.2f} s, {theirs:.1f} s")
    report("ten times the rows, × the time", tenfold / ours, most=12, detail=f"{tenfold:.2f} s")
