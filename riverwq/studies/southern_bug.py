"""The numbers that Masood et al. (2023) print for the Southern Bug, compared with the study's own."""

import numpy as np
import pandas as pd

from riverwq.metrics import RANKED_METRICS
from riverwq.studies.outputs import Study
from riverwq.studies.terms import METRIC_TITLES, STATISTIC_TITLES, with_unit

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
_WHOSE = {"paper": "paper", "ours": "this study"}


def table_1_beside(statistics: pd.DataFrame) -> pd.DataFrame:
    """The paper truncates its numbers to two decimals, and rounds the largest to seven digits."""
    ours = statistics.set_index("parameter").reindex(TABLE_1.index)[TABLE_1.columns]
    pairs = pd.DataFrame({"paper": TABLE_1.stack(), "ours": ours.stack()}).rename_axis(["parameter", "statistic"])
    is_cut_off = (pairs["ours"] - pairs["paper"]).between(-1e-9, 0.01)
    return pairs.assign(matches=is_cut_off | np.isclose(pairs["ours"], pairs["paper"], rtol=5e-7)).reset_index()


def add_comparison(study: Study, statistics: pd.DataFrame, tables: dict[str, pd.DataFrame], ranks: pd.Series) -> None:
    _compare_errors(study, tables, ranks)
    _compare_statistics(study, statistics)


def _compare_errors(study: Study, tables: dict[str, pd.DataFrame], ranks: pd.Series) -> None:
    every = {
        f"{metric} {part}, {whose}": values
        for metric, part in TABLE_3
        for whose, values in (("paper", TABLE_3[metric, part]), ("ours", tables[part][metric]))
    }
    study.add_csv("paper_table_3_all", pd.DataFrame(every).reset_index(names="model"))
    headings = {
        f"{metric} test, {whose}": f"{METRIC_TITLES[metric]}, {title}"
        for metric in ("rmse", "mae", "nse")
        for whose, title in _WHOSE.items()
    }
    columns = {name: every[name] for name in headings} | {"rank, paper": FINAL_RANKS, "rank, ours": ranks}
    table = pd.DataFrame(columns).reset_index(names="model")
    study.add_table(
        "paper_tables_3_and_4",
        "Errors and ranks, compared with the paper",
        "This study's errors on the test samples and its final ranks, beside those printed in Tables 3 and 4 of the "
        "paper. RMSE and MAE are in WQI points; NSE has no unit. The paper gives neither its weights and standards nor "
        "its split, so the numbers can agree only roughly. Tree models cannot predict beyond their training values, so "
        "their RMSE depends on whether the few samples with a WQI in the hundreds are test samples. In the paper, it "
        "seems that none was. SVR, ANN and ELM tend to rank higher here, because their settings suit a scaled WQI.",
        table,
        table.rename(columns=headings | {"rank, ours": "rank, this study"}),
    )


def _compare_statistics(study: Study, statistics: pd.DataFrame) -> None:
    pairs = table_1_beside(statistics)
    study.add_csv("paper_table_1_all", pairs)
    differing = pairs[~pairs["matches"]].drop(columns="matches")
    shown = differing.assign(
        parameter=differing["parameter"].map(with_unit), statistic=differing["statistic"].map(STATISTIC_TITLES)
    )
    study.add_table(
        "paper_table_1",
        "The samples, compared with the paper",
        f"This study's statistics match {pairs['matches'].sum()} of the {len(pairs)} printed in Table 1 of the paper, "
        "to the paper's precision. The others are listed, in the unit beside each parameter (squared for a variance). "
        "The paper's range of biochemical oxygen demand is a misprint: it repeats that of ammonium. Its statistics of "
        "dissolved oxygen include six impossible values, which this study keeps only with --as-published.",
        differing,
        shown.rename(columns=_WHOSE),
    )
