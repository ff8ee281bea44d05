"""The M5P model tree (Quinlan 1992; Wang and Witten 1997)."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from sklearn.utils.validation import check_is_fitted

from riverwq.models.base import ArrayRegressor, at_least, column_means, filled
from riverwq.models.growing import LEAF
from riverwq.models.node_models import depth_of, fit_node_models, smooth
from riverwq.models.trees import Grower, Trees


class M5PRegressor(ArrayRegressor):
    """A regression tree with a linear model in each leaf. Missing inputs take their training means.

    min_samples_split: a node with fewer rows is a leaf.
    min_deviation: a node is also a leaf if its standard deviation is under this share of the whole target's.
    prune: whether a subtree is replaced by one linear model when that model's expected error is no larger.
    smoothing: k in (n·p + k·q)/(n + k), which blends the prediction p of a node of n rows with its parent's, q.
        0 switches smoothing off.
    max_features: the share of the inputs tried at a split. If it is under 1, they are picked at random.
    """

    _takes_missing = True
    _ranges: ClassVar = {
        "min_samples_split": at_least(2),
        "min_deviation": (0, 1),
        "smoothing": at_least(0),
        "max_features": (0, 1),
    }

    def __init__(
        self,
        *,
        min_samples_split: int = 4,
        min_deviation: float = 0.05,
        prune: bool = True,
        smoothing: float = 15.0,
        max_features: float = 1.0,
        random_state: int | None = None,
    ) -> None:
        self.min_samples_split = min_samples_split
        self.min_deviation = min_deviation
        self.prune = prune
        self.smoothing = smoothing
        self.max_features = max_features
        self.random_state = random_state

    def _fit(self, X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> None:
        self.means_ = column_means(X)
        X = filled(X, self.means_)
        tree = Grower(X, rng).grow(
            y,
            max_features=max(1, round(self.max_features * X.shape[1])),
            min_split=self.min_samples_split,
            min_variance=self.min_deviation**2 * y.var(),
            by_deviation=True,
        )
        models, rows = self._fit_nodes(tree, X, y)
        share = np.eye(1, len(rows))[0]
        smooth(tree.feature, tree.left, rows, float(self.smoothing), models, share)

        is_kept = share > 0
        renumbered = np.cumsum(is_kept, dtype=np.uint32) - np.uint32(1)
        self.tree_ = Trees(tree.roots, tree.feature[is_kept], renumbered[tree.left[is_kept]], tree.value[is_kept])
        self.models_, self.rows_ = models[is_kept], rows[is_kept]
        self.n_leaves_ = int((self.tree_.feature == LEAF).sum())

    def _fit_nodes(self, tree: Trees, X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        nodes, width = len(tree.feature), X.shape[1] + 1
        leaves = tree.leaves(X)[0]
        data = np.column_stack([X, y]).take(leaves.argsort(kind="stable"), axis=0)
        first_row = np.concatenate([[0], np.bincount(leaves, minlength=nodes).cumsum()])
        levels = depth_of(tree.feature, tree.left) + 2
        models, rows = np.zeros((nodes, width)), np.empty(nodes)
        stacks = np.empty((levels, width)), np.empty((levels, width, width)), np.empty((levels, width), bool)
        fit_node_models(data, first_row, tree.feature, tree.left, bool(self.prune), models, rows, *stacks)
        return models, rows

    def _predict(self, X: np.ndarray) -> np.ndarray:
        X = filled(X, self.means_)
        models = self.models_.take(self.tree_.leaves(X)[0], axis=0)
        return np.einsum("ij,ij->i", X, models[:, :-1]) + models[:, -1]

    def describe(self, feature_names: Sequence[str] | None = None, target: str = "y") -> str:
        """The tree as indented rules, each leaf with its smoothed equation."""
        check_is_fitted(self)
        names = list(getattr(self, "feature_names_in_", []) if feature_names is None else feature_names)
        names = names or [f"x{place}" for place in range(len(self.means_))]
        lines, pending = [], [(0, -1, "")]
        while pending:
            node, depth, rule = pending.pop()
            lines += [f"{'|   ' * depth}{rule}"] if rule else []
            if (feature := self.tree_.feature[node]) == LEAF:
                equation = self.equation(node, names, target)
                lines.append(f"{'|   ' * (depth + 1)}{equation}  [{self.rows_[node]:.0f} rows]")
                continue
            for child, sign in ((self.tree_.left[node] + 1, ">"), (self.tree_.left[node], "<=")):
                pending.append((child, depth + 1, f"{names[feature]} {sign} {self.tree_.value[node]:.6g}"))
        return "\n".join(lines)

    def equation(self, leaf: int, names: Sequence[str], target: str = "y", digits: int = 6) -> str:
        *slopes, intercept = self.models_[leaf]
        pairs = zip(slopes, names, strict=True)
        terms = [f" {'-' if slope < 0 else '+'} {abs(slope):.{digits}g} * {name}" for slope, name in pairs if slope]
        return f"{target} = {intercept:.{digits}g}{''.join(terms)}"
