"""Whole commands against an empty Prefect flow: python -m benchmarks.pipeline [demo] [real] [commands] [scale]
[parameters] [files] [gauges].
"""

import os
import shutil
import sys
import tempfile
from datetime import date
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from benchmarks.measure import REAL_FILES, RIVERWQ, Cost, cost, report, shared
from riverwq.demo import synthetic_discharge, synthetic_samples
from schemas.parameters import CODES, PARAMETERS
from warehouse.workspace import Workspace

EMPTY_FLOW = "from prefect import flow; flow(lambda: None, name='empty')()"
LAST_MONTH = date(2024, 12, 1)
LIMITS = 'limits.sets = ["epa_aquatic_life"]'


def empty_flow(env: dict[str, str] | None = None) -> float:
    return cost(sys.executable, "-c", EMPTY_FLOW, env=env).seconds


def compare(what: str, ours: Cost, empty: float, most: float, memory: float | None = None) -> None:
    report(
        f"{what}, × an empty flow",
        ours.seconds / empty,
        most=most,
        detail=f"{ours.seconds:.1f} s against {empty:.1f} s",
    )
    report("    peak memory, GiB", ours.gibibytes, most=memory)


def deliver(workspace: Workspace, name: str, samples: pd.DataFrame) -> None:
    table = pa.Table.from_pandas(samples.assign(date=samples["date"].dt.date), preserve_index=False)
    pyarrow.csv.write_csv(table, stream := pa.BufferOutputStream())
    workspace.drop_in_inbox({name: stream.getvalue().to_pybytes()})


def new_workspace(folder: Path) -> Workspace:
    """With a set of limits switched on."""
    workspace = Workspace(folder)
    workspace.create()
    workspace.settings_file.write_text(LIMITS)
    return workspace


def run(workspace: Workspace, *options: object) -> Cost:
    return cost(RIVERWQ, "-w", workspace.root, "run", "--month", "2025-01", *options)


def demo(folder: Path, empty: float) -> None:
    """First as on a new machine: neither side has a Prefect database, and nothing is compiled."""
    first_empty = empty_flow({"PREFECT_HOME": str(folder / "theirs")})
    fresh = {"PREFECT_HOME": str(folder / "ours"), "NUMBA_CACHE_DIR": str(folder / "compiled")}
    compare("demo, first time", cost(RIVERWQ, "demo", folder / "first", env=fresh), first_empty, 8, 2)
    compare("demo, again", cost(RIVERWQ, "demo", folder / "again", env=fresh), empty, 8, 2)

    samples, workspace = synthetic_samples(20, 123, LAST_MONTH, seed=7), new_workspace(folder / "routine")
    deliver(workspace, "past.csv", samples.iloc[:-60])
    run(workspace)
    months = []
    for month, rows in samples.iloc[-60:].groupby(samples["date"].dt.month):
        deliver(workspace, f"{month}.csv", rows.assign(bod5=rows["bod5"].mask(rows.index % 4 == 0)))
        months.append(run(workspace))
    compare("a routine month of 20 stations", sorted(months, key=lambda one: one.seconds)[1], empty, 1.3)


def real(folder: Path, empty: float) -> None:
    first = run(Workspace(folder / "real"), *(shared(f"data/{name}") for name in REAL_FILES))
    compare("first run on three real files, five targets", first, empty, 10)


def commands(folder: Path, _: float) -> None:
    """Every other command, on ten years of a small network and of a large one."""
    for stations in (3, 100):
        samples, workspace = (
            synthetic_samples(stations, 120, LAST_MONTH, seed=11),
            new_workspace(folder / f"{stations}"),
        )
        deliver(workspace, "past.csv", samples)
        file, out = workspace.inbox / "past.csv", ("--out", workspace.root / "study")
        for command in (
            ("check", file), ("run",), ("status",), ("sql", "FROM wqi"), ("promote", "ec", "M5P"),
            ("backfill", "--from", "2024-10", "--to", "2024-12"), ("study", "ec", file, *out),
            ("study", "wqi", file, *out), ("withdraw", file),
        ):  # fmt: skip
            spent, name = cost(RIVERWQ, "-w", workspace.root, *command), command[: 2 if "study" in command else 1]
            report(f"{len(samples):,} samples: {' '.join(name)}, s", spent.seconds, detail=f"{spent.gibibytes:.2f} GiB")


def scale(folder: Path, empty: float) -> None:
    """Forty years of monthly samples with all 19 parameters, in one wide file."""
    loads, trainings = {}, {}
    for millions in (1, 10):
        stations = -(-millions * 10**6 // (480 * len(CODES)))
        samples, workspace = (
            synthetic_samples(stations, 481, LAST_MONTH, seed=3),
            new_workspace(folder / f"{millions}M"),
        )
        deliver(workspace, "past.csv", samples.iloc[:-stations])
        loads[millions] = run(workspace, "--no-retrain")
        compare(f"loading {millions} million readings", loads[millions], empty, 6, 4)
        trainings[millions] = run(workspace, "--retrain")
        report("    training all targets on them, s", trainings[millions].seconds)
        report("    peak memory, GiB", trainings[millions].gibibytes, most=4)
        deliver(workspace, "month.csv", samples.iloc[-stations:])
        compare("    one more month, scored", run(workspace), empty, 3, 4)
        shutil.rmtree(workspace.root)
    report("ten times the data, × the time to load", loads[10].seconds / loads[1].seconds, most=12)
    report("ten times the data, × the time to train", trainings[10].seconds / trainings[1].seconds, most=12)


def parameters(folder: Path, empty: float) -> None:
    """Ten million readings of few parameters and of many: the 19 of `samples`, and then others, known and unknown."""
    others = [one for one in PARAMETERS.values() if one.usual and not (one.in_samples or one.fractions)]
    for count in (10, 300):
        samples = synthetic_samples(-(-(10**7) // (480 * count)), 480, LAST_MONTH, seed=5).iloc[:, : count + 2]
        rng, more = np.random.default_rng(count), max(count - len(CODES), 0)
        typical = {f"{one.code} ({one.unit})": one.usual[1] / 20 for one in others}
        typical |= {f"Compound {number} (µg/L)": 1.0 for number in range(more)}
        columns = {
            name: (level * rng.lognormal(0, 0.3, len(samples))).round(3) for name, level in list(typical.items())[:more]
        }
        workspace = new_workspace(folder / f"{count} parameters")
        deliver(workspace, "past.csv", samples.join(pd.DataFrame(columns)))
        compare(f"loading 10 million readings of {count} parameters", run(workspace, "--no-retrain"), empty, 6, 4)
        shutil.rmtree(workspace.root)


def files(folder: Path, empty: float) -> None:
    """One sample in each file."""
    samples, workspace = synthetic_samples(84, 120, LAST_MONTH, seed=13), new_workspace(folder / "files")
    header, *lines = samples.to_csv(index=False).splitlines(keepends=True)

    def load(first: int, last: int) -> Cost:
        workspace.drop_in_inbox(
            {f"{number:05}.csv": (header + lines[number]).encode() for number in range(first, last)}
        )
        return run(workspace, "--no-retrain")

    compare("1,000 files of one sample", load(0, 1000), empty, 8)
    load(1000, 10_000)
    compare("20 more, after 10,000", load(10_000, 10_020), empty, 1.5)


def gauges(folder: Path, empty: float) -> None:
    """Ten years of daily discharge at every station, each with 14 parameters that get daily estimates."""
    for stations in (5, 20):
        samples, workspace = (
            synthetic_samples(stations, 123, LAST_MONTH, seed=17),
            new_workspace(folder / f"{stations} gauges"),
        )
        flows, months = synthetic_discharge(samples), []
        for first, last in (
            ("2000", "2024-09-30"),
            ("2024-10", "2024-10-31"),
            ("2024-11", "2024-11-30"),
            ("2024-12", "2025"),
        ):
            for name, rows in (("samples", samples), ("flows", flows)):
                deliver(workspace, f"{name} {last}.csv", rows[rows["date"].between(first, last)])
            months.append(run(workspace))
        first_run = months.pop(0)
        report(
            f"{stations} gauged stations: the first run, s", first_run.seconds, detail=f"{first_run.gibibytes:.2f} GiB"
        )
        compare("    a routine month", sorted(months, key=lambda one: one.seconds)[1], empty, 2)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        os.environ["PREFECT_HOME"] = f"{temporary}/prefect"
        empty_flow()  # makes Prefect's database
        for part in (demo, real, commands, scale, parameters, files, gauges):
            if part.__name__ in sys.argv or len(sys.argv) == 1:
                part(Path(temporary), median(empty_flow() for _ in range(3)))
