"""What a station's earlier results say, row by row. Rows are sorted by group and then by time."""

import numpy as np

from riverwq.models.growing import compiled


@compiled
def smoothed(values: np.ndarray, groups: np.ndarray, alpha: float, prior_weight: float, inclusive: bool) -> np.ndarray:
    """For each row and column, the exponentially weighted mean of the group's values so far.

    An alpha of 1 gives the last value and 0 the plain mean. A prior weight shrinks it towards zero.
    Missing values are passed over, and the row itself counts only where `inclusive`.
    """
    means = np.empty(values.shape)
    sums, weights = np.empty(values.shape[1]), np.empty(values.shape[1])
    for row in range(len(values)):
        is_first = row == 0 or groups[row] != groups[row - 1]
        for j in range(values.shape[1]):
            if is_first:
                sums[j] = weights[j] = 0.0
            means[row, j] = sums[j] / (weights[j] + prior_weight)
            if not np.isnan(values[row, j]):
                sums[j] = sums[j] * (1 - alpha) + values[row, j]
                weights[j] = weights[j] * (1 - alpha) + 1
                if inclusive:
                    means[row, j] = sums[j] / (weights[j] + prior_weight)
    return means


def so_far(
    values: np.ndarray, groups: np.ndarray, alpha: float, *, shrink: float = 0.0, inclusive: bool = False
) -> np.ndarray:
    columns = np.require(values.reshape(len(values), -1), np.float64, ["C", "W"])
    return smoothed(columns, np.array(groups, np.int64), float(alpha), float(shrink), inclusive).reshape(values.shape)


def season_waves(months: np.ndarray) -> np.ndarray:
    """The yearly and half-yearly sine and cosine of each month number."""
    angle = 2 * np.pi * np.arange(12) / 12
    return np.column_stack([np.sin(angle), np.cos(angle), np.sin(2 * angle), np.cos(2 * angle)])[months % 12]


def network_means(anomalies: np.ndarray, sources: np.ndarray, months: np.ndarray, span: int) -> np.ndarray:
    """Source × month: the shrunken mean anomaly over all stations. Months count from 0 to under `span`."""
    present = ~np.isnan(anomalies)
    cells, size = (sources * span + months)[present], (sources.max(initial=0) + 1) * span
    counts = np.bincount(cells, minlength=size)
    return np.where(counts > 0, np.bincount(cells, anomalies[present], size) / (counts + 1), np.nan).reshape(-1, span)


def earlier_years(means: np.ndarray) -> np.ndarray:
    """For a table of anything × month, the mean of that calendar month in earlier years."""
    years = means.reshape(len(means), -1, 12)
    groups = np.repeat(np.arange(len(means)), years.shape[1])
    return so_far(years.reshape(-1, 12), groups, 0.1, shrink=1).reshape(means.shape)


def recent_months(means: np.ndarray, alpha: float) -> np.ndarray:
    """For a table of anything × month, the smoothed value up to and with each month."""
    groups = np.repeat(np.arange(len(means)), means.shape[1])
    return so_far(means.ravel(), groups, alpha, shrink=0.2, inclusive=True).reshape(means.shape)
