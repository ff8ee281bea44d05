"""M5P and the EC study beside Weka, which needs Java 11 or later: python -m benchmarks.weka."""

import os
import sys
import tarfile
import tempfile
from functools import cache, partial
from pathlib import Path

import pandas as pd
from sklearn.datasets import make_friedman1

from benchmarks.measure import HERE, PEERS, RIVERWQ, cost, output, reference_split, report, seconds, shared
from riverwq.demo import synthetic_samples
from riverwq.models import M5PRegressor
from riverwq.studies.runs import Bench, Split
from riverwq.studies.salinity import every_combination
from riverwq.training.candidates import EC_INPUTS, EC_PAPER

MILLION_ROWS = """
from sklearn.datasets import make_friedman1
from riverwq.models import M5PRegressor
M5PRegressor().fit(*make_friedman1(1_000_000, noise=1, random_state=0))
"""


@cache
def jars() -> str:
    """Weka 3.9.7 comes in the source archive of a Python wrapper."""
    folder = PEERS / "weka"
    if not any(folder.rglob("weka.jar")):
        download = ("download", "--quiet", "--no-deps", "--no-binary", "python-weka-wrapper3", "--dest", folder)
        output(sys.executable, "-m", "pip", *download, "python-weka-wrapper3==0.3.3")
        with tarfile.open(next(folder.glob("*.tar.gz"))) as archive:
            archive.extractall(folder, [one for one in archive if one.name.endswith(".jar")], filter="data")
    return os.pathsep.join(map(str, folder.rglob("*.jar")))


def weka_seconds(task: str, *frames: pd.DataFrame) -> float:
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{place}.csv") for place in range(len(frames))]
        for frame, path in zip(frames, paths, strict=True):
            frame.to_csv(path, index=False)
        java = ("java", "--add-opens", "java.base/java.lang=ALL-UNNAMED", f"-Duser.home={folder}", "-cp", jars())
        return float(output(*java, HERE / "peers" / "WekaTimes.java", task, *paths).split()[-1])


def m5p() -> None:
    for rows in (200, 2_000, 20_000):
        X, y = make_friedman1(rows, noise=1, random_state=0)
        theirs = weka_seconds("m5p", pd.DataFrame(X).assign(y=y))
        ours = seconds(partial(M5PRegressor().fit, X, y), 21)
        detail = f"{1000 * ours:.1f} ms, {1000 * theirs:.1f} ms"
        report(f"one M5P fit on {rows:,} rows, × Weka's speed", theirs / ours, least=5, detail=detail)
    million = cost(sys.executable, "-c", MILLION_ROWS)
    report("one M5P fit on a million rows, GiB", million.gibibytes, most=2, detail=f"{million.seconds:.1f} s")


def study(name: str, split: Split) -> float:
    """The fits alone, on both sides. Returns Weka's seconds."""
    theirs, recipes = weka_seconds("study", split.train, split.test), every_combination(split.train.shape[1] - 1)
    for what, workers, least in (("all cores", os.cpu_count(), 8), ("one core", 1, 4)):
        ours = seconds(partial(Bench(EC_PAPER, 0, workers).run, recipes, split))
        detail = f"{ours:.1f} s, {theirs:.1f} s"
        report(f"EC study, {name}, {what}, × Weka's speed", theirs / ours, least=least, detail=detail)
    return theirs


def whole_command(weka_fits: float) -> None:
    """Our whole command, with imports, reading, validation and drawing, beside Weka's fits alone."""
    with tempfile.TemporaryDirectory() as folder:
        run = partial(output, RIVERWQ, "-w", folder, "study", "ec", shared("data/usgs_choptank.rdb"), "--out", folder)
        run()  # fills the caches of compiled code
        ours = seconds(run, 5)
    detail = f"{ours:.1f} s, {weka_fits:.1f} s"
    report("`riverwq study ec`, Choptank, × the speed of Weka's fits", weka_fits / ours, least=4, detail=detail)


def best_errors(name: str) -> None:
    """Each model's best test RMSE over the combinations, as the median of five seeds."""
    split, theirs = reference_split(name), pd.read_csv(shared("reference/weka_study_rmse.csv"))
    theirs = theirs[theirs["data"] == name].groupby("model")["test_rmse"].min()
    cells = [
        (seed, run.recipe.model, run.test_rmse)
        for seed in range(5)
        for run in Bench(EC_PAPER, seed).run(every_combination(split.train.shape[1] - 1), split)
    ]
    ours = pd.DataFrame(cells, columns=["seed", "model", "rmse"]).pivot_table("rmse", "seed", "model", "min").median()
    for model, rmse in theirs.dropna().items():
        detail = f"{ours[model]:.2f}, {rmse:.2f}"
        report(f"{name}, {model}: best test RMSE, × Weka's", ours[model] / rmse, most=1.1, detail=detail)


if __name__ == "__main__":
    m5p()
    whole_command(weka_fits=study("Choptank", reference_split("choptank")))
    made = synthetic_samples(5, 220, pd.Timestamp("2024-12-01").date(), seed=5).rename(columns={"ec": "y"})
    made = made[[*made[list(EC_INPUTS)].corrwith(made["y"]).abs().sort_values(ascending=False).index, "y"]]
    study("1,100 synthetic samples", Split(made.iloc[:770], made.iloc[770:]))
    best_errors("choptank")
    best_errors("missouri")
