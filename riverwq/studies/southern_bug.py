"""The figures that Masood et al. (2023) print for the Southern Bug, to set beside ours."""

import numpy as np
import pandas as pd

from riverwq.metrics import RANKED_METRICS
from riverwq.studies.outputs import Study

TABLE_1 = pd.DataFrame.from_dict(
    {
        "bod5": (4.31, 0, 50.90, 2.97, 8.84, 39.42),
        "tss": (12.93, 0, 595.00, 16.54, 273.67, 595.00),
        "o2": (9.50, 0, 90.00, 4.42, 19.60, 90.00),
        "no3": (4.31, 0, 133.40, 6.88, 47.35, 133.40),
        "no2": (0.24, 0, 109.00, 2.18, 4.76, 109.00),
        "so4": (59.36, 0, 3573.40, 96.58, 9328.20, 3573.40),
        "po4": (0.41, 0, 13.879, 0.77, 0.59, 13.87),
        "cl": (93.73, 0.02, 5615.28, 394.51, 155_639.90, 5615.26),
        "nh4": (0.75, 0, 39.42, 2.48, 6.18, 39.42),
    },
    orient="index",
    columns=["mean", "min", "max", "std", "var", "range"],
)
TABLE_3 = pd.DataFrame.from_dict(
    {
        "GP": (0.01, 0.02, 0.00, 0.00, 1.00, 1.00, 1.00, 1.00, 0.00, 0.00, 0.00, 0.00),
        "XGBR": (0.40, 1.80, 0.31, 0.85, 1.00, 0.99, 1.00, 0.99, 0.01, 0.01, 0.10, 0.27),
        "SVR": (1.39, 1.39, 1.39, 1.39, 1.00, 0.99, 1.00, 1.00, 0.03, 0.03, 0.09, 0.10),
        "KNN": (0.00, 3.77, 0.00, 2.21, 1.00, 0.96, 1.00, 0.96, 0.00, 0.04, 0.00, 0.42),
        "GBR": (5.09, 2.51, 0.79, 1.30, 0.96, 0.98, 0.97, 0.98, 0.01, 0.02, 0.42, 0.32),
        "ELM": (3.24, 2.94, 1.62, 1.50, 0.98, 0.98, 0.98, 0.98, 0.03, 0.03, 0.50, 0.26),
        "DTR": (0.69, 4.40, 0.44, 2.38, 1.00, 0.95, 1.00, 0.95, 0.01, 0.04, 0.10, 0.87),
        "RF": (5.34, 3.04, 0.93, 1.53, 0.96, 0.97, 0.97, 0.98, 0.01, 0.03, 0.31, 0.44),
        "ANN": (6.83, 6.90, 4.81, 4.75, 0.93, 0.87, 0.93, 0.87, 0.10, 0.09, 0.93, 1.23),
        "AB": (9.17, 9.49, 7.41, 7.43, 0.87, 0.76, 0.89, 0.79, 0.16, 0.16, 1.84, 2.17),
    },
    orient="index",
    columns=pd.MultiIndex.from_product([RANKED_METRICS, ["train", "test"]]),
)
FINAL_RANKS = pd.Series((1, 2, 3, 3, 5, 6, 6, 8, 9, 10), TABLE_3.index)  # the last column of its Table 4


def table_1_beside(statistics: pd.DataFrame) -> pd.DataFrame:
    """The paper cuts its figures off after two decimals, and rounds its largest to seven digits."""
    ours = statistics.set_index("parameter").reindex(TABLE_1.index)[TABLE_1.columns]
    pairs = pd.DataFrame({"paper": TABLE_1.stack(), "ours": ours.stack()}).rename_axis(["parameter", "statistic"])
    is_cut_off = (pairs["ours"] - pairs["paper"]).between(-1e-9, 0.01)
    return pairs.assign(matches=is_cut_off | np.isclose(pairs["ours"], pairs["paper"], rtol=5e-7)).reset_index()


def add_comparison(study: Study, statistics: pd.DataFrame, tables: dict[str, pd.DataFrame], ranks: pd.Series) -> None:
    pairs = table_1_beside(statistics)
    study.add_csv("paper_table_1_all", pairs)
    about = (
        f"{pairs['matches'].sum()} of its {len(pairs)} figures match ours once those are cut off as it does; the "
        "others are listed. Its BOD5 range is a misprint of NH4's. Its oxygen figures include six impossible values, "
        "which only --as-published keeps."
    )
    study.add_table(
        "paper_table_1", "Beside the paper's Table 1", pairs[~pairs["matches"]].drop(columns="matches"), about
    )

    every = {
        f"{metric} {part}, {whose}": values
        for metric, part in TABLE_3
        for whose, values in (("paper", TABLE_3[metric, part]), ("ours", tables[part][metric]))
    }
    study.add_csv("paper_table_3_all", pd.DataFrame(every).reset_index(names="model"))
    shown = {name: values for name, values in every.items() if name.startswith(("rmse test", "mae test", "nse test"))}
    table = pd.DataFrame(shown | {"rank, paper": FINAL_RANKS, "rank, ours": ranks}).reset_index(names="model")
    about = (
        "The paper prints neither its weights and standards nor its split, so the figures can agree only in size. "
        "A few samples with a WQI in the hundreds decide the RMSE of the tree models, which cannot extrapolate: it "
        "swings severalfold with the split, and the paper's test part seems to hold none. SVR, ANN and ELM do better "
        "here because their settings suit a scaled target, and that moves them up the ranks."
    )
    study.add_table("paper_tables_3_and_4", "Beside the paper's Tables 3 and 4", table, about)
