"""Reading and converting Water Quality Portal results, beside harmonize-wq: python -m benchmarks.reading.

With the argument `largest`, it loads the largest file that is allowed instead.
"""

import os
import sys
import tempfile
from datetime import datetime
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import HERE, output, peer_python, report, seconds, shared
from benchmarks.pipeline import LAST_MONTH, deliver, run
from riverwq.demo import synthetic_samples
from riverwq.intake.mislabelled import hold_mislabelled
from riverwq.intake.validation import validate
from riverwq.reading.plan import Context
from riverwq.reading.reader import read_file
from schemas.input_limits import MAX_READINGS
from schemas.parameters import CODES, PARAMETERS
from schemas.sources import Source
from warehouse.workspace import Workspace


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


def read(path: Path) -> int:
    """Validation included, which the peer does not do. It returns how many results are accepted."""
    readings = read_file(path.read_bytes(), Context(Source(), PARAMETERS)).readings
    validate(readings, PARAMETERS, datetime.now())
    hold_mislabelled(readings)
    return int(readings.is_open.sum())


def beside_the_peer(folder: Path) -> None:
    small, large = folder / "small.csv", folder / "large.csv"
    write_results(small, 100_000)
    write_results(large, 1_000_000)
    theirs = float(output(peer_python("harmonize-wq==0.6.1"), HERE / "peers" / "time_harmonize.py", small))
    print(f"{read(small):,} of 100,000 results are accepted")
    ours, tenfold = seconds(partial(read, small), 5), seconds(partial(read, large))
    report("100,000 results, × harmonize-wq's speed", theirs / ours, least=30, detail=f"{ours:.2f} s, {theirs:.1f} s")
    report("ten times the rows, × the time", tenfold / ours, most=12, detail=f"{tenfold:.2f} s")


def largest(folder: Path) -> None:
    """A long table at the limit on results and near the limit on bytes, through a whole run."""
    os.environ["PREFECT_HOME"] = str(folder / "prefect")
    samples, workspace = (
        synthetic_samples(MAX_READINGS // (480 * len(CODES)), 480, LAST_MONTH),
        Workspace(folder / "river"),
    )
    results = samples.melt(["station", "date"], var_name="parameter")
    workspace.create()
    deliver(
        workspace,
        "long.csv",
        results.assign(
            unit=results["parameter"].map({code: PARAMETERS[code].unit for code in CODES}), method="Standard"
        ),
    )
    size, count = (workspace.inbox / "long.csv").stat().st_size, len(results)
    del samples, results
    spent = run(workspace, "--no-retrain")
    report(
        f"{count:,} results in {size / 2**20:,.0f} MiB: peak memory, GiB",
        spent.gibibytes,
        most=6,
        detail=f"{spent.seconds:.0f} s",
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        (largest if "largest" in sys.argv else beside_the_peer)(Path(temporary))
