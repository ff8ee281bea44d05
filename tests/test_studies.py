"""Both papers' studies, through the command."""

import re
import subprocess
import sys
from html import unescape

import numpy as np
import pandas as pd
import pytest
from helpers import river, shared

import riverwq.intake.validation  # noqa: F401  imported once, and not again by each study's reading process
from cli.main import main
from riverwq.metrics import RANKED_METRICS, final_rank
from riverwq.studies.index import random_split
from riverwq.studies.runs import Bench
from riverwq.training.candidates import EC_PAPER, WQI_PAPER
from riverwq.training.fitting import Recipe

# Table 4 of Masood et al. (2023): each model's rank on the six metrics, for the training part and for the test part.
TABLE_4 = {
    "GP": ((2, 2, 2, 3, 2, 2), (1, 1, 1, 2, 1, 1)),
    "XGBR": ((3, 3, 3, 4, 3, 4), (3, 2, 3, 3, 2, 4)),
    "SVR": ((5, 7, 5, 2, 7, 3), (2, 4, 2, 1, 6, 2)),
    "KNN": ((1, 1, 1, 1, 1, 1), (7, 7, 7, 7, 7, 6)),
    "GBR": ((7, 5, 7, 7, 5, 7), (4, 3, 4, 4, 3, 5)),
    "ELM": ((6, 8, 6, 6, 8, 8), (5, 5, 5, 5, 5, 3)),
    "DTR": ((4, 4, 4, 5, 4, 5), (8, 8, 8, 8, 8, 8)),
    "RF": ((8, 6, 8, 8, 6, 6), (6, 6, 6, 6, 4, 7)),
    "ANN": ((9,) * 6, (9,) * 6),
    "AB": ((10,) * 6, (10,) * 6),
}


@pytest.fixture
def lab_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    river(stations=2, months=40).drop(columns=["na", "ca", "mg", "hco3", "discharge"]).to_csv("lab.csv", index=False)
    return "lab.csv"


def study(*arguments):
    return main(["study", *map(str, arguments)])


def test_table_4s_final_ranks_follow_from_its_ranks_by_metric():
    parts = [pd.DataFrame([both[part] for both in TABLE_4.values()], columns=RANKED_METRICS) for part in (0, 1)]
    assert list(final_rank(*parts)) == [1, 2, 3, 3, 5, 6, 6, 8, 9, 10]


def test_a_model_sees_neither_the_answer_nor_the_time():
    rng = np.random.default_rng(0)
    times = pd.date_range("2020-01-01", periods=200)
    rows = pd.DataFrame({"station_id": "A", "sampled_at": times, "cl": rng.random(200), "y": np.arange(200.0)})
    (run,) = Bench(WQI_PAPER, 0).run([Recipe("DTR")], random_split(rows, 0))
    assert run.scores["test"]["nse"] < 0.2


def test_southern_bug_as_published(tmp_path):
    path = shared("data/southern_bug_2000_2021.csv")
    assert study("wqi", path, "--as-published", "--repeats", 5, "--out", tmp_path) == 0
    page = unescape((tmp_path / "report.html").read_text())
    assert "2,221 train and 555 test" in page
    assert "Of ten models, GP (Gaussian process) ranked first" in page and "Nitrate, mg/L as NO₃" in page
    differing = pd.read_csv(tmp_path / "paper_table_1.csv")
    assert differing[["parameter", "statistic"]].values.tolist() == [["bod5", "range"]]  # the paper's misprint
    scores = pd.read_csv(tmp_path / "metrics.csv").set_index(["split", "metric", "model"])["value"].sort_index()
    assert scores["test", "rmse", "GP"] <= 0.01
    assert (scores["test", "nse"][["GP", "SVR", "XGBR", "ELM", "ANN"]] > 0.8).all()


@pytest.mark.parametrize(
    ("paper", "models", "figures"),
    [
        ("ec", EC_PAPER, ["box_plot", "m5p_tree", "scatter", "taylor", "time_series"]),
        ("wqi", [*WQI_PAPER, "linear"], ["classes", "heat_maps", "reliability", "scatter_test", "scatter_train"]),
    ],
)
def test_a_tuned_study_writes_every_table_and_figure(lab_file, tmp_path, paper, models, figures):
    assert study(paper, lab_file, "--tune", "--station", "SYN-01") == 0
    folder = tmp_path / f"study-{paper}"
    metrics = pd.read_csv(folder / "metrics.csv")
    assert list(metrics) == ["model", "split", "metric", "value"] and metrics["value"].notna().all()
    assert (set(metrics["model"]), set(metrics["split"])) == (set(models), {"train", "test"})
    assert set(pd.read_csv(folder / "test_predictions.csv")["station_id"]) == {"SYN-01"}
    assert sorted(path.stem for path in folder.glob("*.png")) == figures
    page = unescape((folder / "report.html").read_text())
    assert page.count("data:image/png") == len(figures)

    errors = pd.read_csv(folder / "metrics_test.csv", index_col="model")["RMSE"]
    best = errors.idxmin() if paper == "ec" else pd.read_csv(folder / "ranks.csv")["model"][0]
    opening = re.search(r"</h1>.*?<p[^>]*>(.*?)</p>", page, re.DOTALL)[1]
    assert opening.startswith("Of ten models") and f" {best} (" in opening
    captions = re.findall(r'<p class="soft">(.*?)</p>', page)
    assert len(captions) > len(figures) and all("this study's" in caption.lower() for caption in captions)
    abbreviations = {part for model in models for part in model.split("-")} - {"linear"}
    assert abbreviations <= set(re.findall("<dt>(.*?)</dt>", page))


def test_a_study_says_why_it_cannot_run(lab_file, tmp_path, capsys):
    river(months=3).to_csv("few.csv", index=False)
    (tmp_path / "report.html").write_text("someone's own")
    for arguments, status, cause in (
        (["ec", "few.csv"], 1, "needs 30 samples"),
        (["wqi", lab_file, "--station", "X"], 2, "no station X. They have: SYN-01, SYN-02"),
        (["wqi", lab_file, "--out", "."], 2, "would replace"),
    ):
        assert study(*arguments) == status
        assert cause in capsys.readouterr().err


SIDE_PROCESS = """
import os
from riverwq.studies.side_process import started

for work in (lambda: os.getppid(), lambda: int("x"), lambda: os._exit(1)):
    try:
        with started(work) as wait:
            print(wait() == os.getpid())
    except Exception as error:
        print(type(error).__name__)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
def test_a_side_process_hands_back_its_result_its_error_or_its_death():
    # In a new interpreter, since a process with other threads, as this one may have, does not fork.
    done = subprocess.run([sys.executable, "-c", SIDE_PROCESS], capture_output=True, text=True, timeout=60)
    assert done.stdout.split() == ["True", "ValueError", "ChildProcessError"]
