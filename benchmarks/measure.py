"""What the benchmarks share: timing, peak memory, peers' environments, and results beside their targets."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import pandas as pd
import psutil

import flows  # noqa: F401  switches telemetry off, for child processes too
from riverwq.studies.runs import Split

HERE = Path(__file__).parent
PEERS = HERE.parent / ".peers"
RIVERWQ = Path(sys.executable).with_name("riverwq")
REAL_FILES = ("southern_bug_2000_2021.csv", "eccc_missouri_basin.csv", "usgs_choptank.rdb")


@dataclass(frozen=True)
class Cost:
    seconds: float
    gibibytes: float  # the peak of the process and all its children together


def shared(name: str) -> Path:
    path = HERE.parent.parent / "shared" / name
    if not path.exists():
        sys.exit(f"Skipped: real data is not distributed with the project, and ../shared/{name} is absent.")
    return path


def reference_split(name: str) -> Split:
    parts = [pd.read_csv(shared(f"reference/{name}_{part}.csv")) for part in ("train", "test")]
    return Split(*(part.rename(columns={part.columns[-1]: "y"}) for part in parts))


def cost(*command: object, env: dict[str, str] | None = None) -> Cost:
    started, peak = time.perf_counter(), 0
    process = psutil.Popen(
        list(map(str, command)), env=os.environ | (env or {}), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(one.memory_info().rss for one in (process, *process.children(recursive=True))))
        time.sleep(0.05)
    if process.returncode:
        sys.exit(f"Failed: {' '.join(map(str, command))}")
    return Cost(time.perf_counter() - started, peak / 2**30)


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The median."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return median(times)


def output(*command: object) -> str:
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True).stdout


def peer_python(requirement: str, *pinned: str) -> Path:
    """A peer gets an environment of its own, with the libraries that it asks for."""
    folder = PEERS / requirement
    if not (folder / "ready").exists():
        output(sys.executable, "-m", "venv", folder)
        output(folder / "bin" / "python", "-m", "pip", "install", "--quiet", requirement, *pinned)
        (folder / "ready").touch()
    return folder / "bin" / "python"


def report(
    what: str, figure: float, *, least: float | None = None, most: float | None = None, detail: str = ""
) -> None:
    target = ", ".join(f"{sign} {bound:g}" for sign, bound in (("≥", least), ("≤", most)) if bound is not None)
    is_short = (least is not None and figure < least) or (most is not None and figure > most)
    print(f"{what:<62}{figure:>9.4g}  {target:<12}{'SHORT' if is_short else '':<6}{detail}", flush=True)
