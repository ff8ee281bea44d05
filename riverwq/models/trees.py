"""Trees stored as flat arrays: growing them, joining them and predicting with them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from riverwq.models.growing import find_leaves, grow_trees

_CELLS_AT_ONCE = 1 << 20


@dataclass
class Trees:
    """`roots` holds each tree's first node. The other arrays have an entry for each node: see `grow_trees`."""

    roots: np.ndarray
    feature: np.ndarray
    left: np.ndarray
    value: np.ndarray

    @classmethod
    def join(cls, parts: Sequence[Trees]) -> Trees:
        sizes = [len(part.value) for part in parts]
        starts = np.cumsum([0, *sizes[:-1]], dtype=np.uint32)
        return cls(
            np.concatenate([part.roots + start for part, start in zip(parts, starts, strict=True)]),
            np.concatenate([part.feature for part in parts]),
            np.concatenate([part.left for part in parts]) + np.repeat(starts, sizes),
            np.concatenate([part.value for part in parts]),
        )

    def leaves(self, X: np.ndarray) -> np.ndarray:
        return find_leaves(X, self.roots, self.feature, self.left, self.value)

    def predict(self, X: np.ndarray, combine: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """`combine` gets the trees' predictions as a tree × row array, and returns one prediction for each row."""
        step = max(1, _CELLS_AT_ONCE // len(self.roots))
        return np.concatenate(
            [combine(self.value.take(self.leaves(X[at : at + step]))) for at in range(0, len(X), step)]
        )


class Grower:
    """Grows any number of trees on one set of inputs, which it sorts once."""

    def __init__(self, X: np.ndarray, rng: np.random.Generator) -> None:
        self._inputs = np.array(X.T, order="C")
        self._sorted_rows = self._inputs.argsort(axis=1).astype(np.uint32)
        self._state = rng.integers(2**63, size=1, dtype=np.uint64)

    def grow(
        self,
        y: np.ndarray,
        *,
        weights: np.ndarray | None = None,
        bootstraps: int = 0,
        max_features: int | None = None,
        min_split: int = 2,
        max_depth: int | None = None,
        min_variance: float = 0.0,
        by_deviation: bool = False,
    ) -> Trees:
        """One tree on all rows, or one for each of `bootstraps` resamples."""
        n_inputs, n_rows = self._inputs.shape
        depth = n_rows if max_depth is None else int(max_depth)
        roots = np.empty(bootstraps or 1, np.uint32)
        room = len(roots) * 2 * min(n_rows, 2 ** min(depth, 40))
        feature, left, value = np.empty(room, np.int32), np.empty(room, np.uint32), np.empty(room)
        nodes = grow_trees(
            self._inputs, self._sorted_rows, y, np.ones(n_rows) if weights is None else weights, bootstraps > 0,
            int(max_features or n_inputs), int(min_split), depth, float(min_variance), by_deviation, self._state,
            roots, feature, left, value,
        )  # fmt: skip
        return Trees(roots, feature[:nodes].copy(), left[:nodes].copy(), value[:nodes].copy())
