"""An M5P tree as a diagram, with its leaves' equations beneath."""

import textwrap

from matplotlib.figure import Figure

from riverwq.models import M5PRegressor
from riverwq.models.growing import LEAF
from riverwq.studies.drawing import BLUE, GREY, INK

_MOST_BOXES = 12  # at the ends of the branches. Deeper nodes are drawn as one box, "subtree".


def tree_figure(model: M5PRegressor, target: str) -> Figure:
    tree, names = model.tree_, list(model.feature_names_in_)
    ends, depths = [0], {0: 0}
    while len(ends) < _MOST_BOXES and (splits := [node for node in ends if tree.feature[node] != LEAF]):
        node = max(splits, key=lambda node: model.rows_[node])
        children = [int(tree.left[node]), int(tree.left[node]) + 1]
        ends[ends.index(node) : ends.index(node) + 1] = children
        depths |= dict.fromkeys(children, depths[node] + 1)
    across = {node: float(place) for place, node in enumerate(ends)}
    for node in sorted(set(depths) - set(ends), reverse=True):  # children have the higher numbers
        across[node] = (across[tree.left[node]] + across[tree.left[node] + 1]) / 2

    leaves = [node for node in ends if tree.feature[node] == LEAF]
    equations = [
        f"LM {number}:  {model.equation(node, names, target, digits=4)}" for number, node in enumerate(leaves, 1)
    ]
    lines = [
        line
        for equation in equations
        for line in textwrap.wrap(equation.replace(" * ", "·"), 150, subsequent_indent=" " * 12)
    ]
    tree_height, text_height = 0.7 * (max(depths.values()) + 1), 0.18 * len(lines) + 0.2
    figure = Figure(figsize=(10, tree_height + text_height))
    share = text_height / (tree_height + text_height)
    axes = figure.add_axes(
        (0.01, share, 0.98, 1 - share), xlim=(-0.6, len(ends) - 0.4), ylim=(max(depths.values()) + 0.5, -0.5)
    )
    axes.set_axis_off()
    figure.text(0.02, share, "\n".join(lines), va="top", fontsize=8.5, linespacing=1.5)

    for node, depth in depths.items():
        if node in ends:
            label = f"{f'LM {leaves.index(node) + 1}' if node in leaves else 'subtree'}\n{model.rows_[node]:,.0f} rows"
        else:
            label = f"{names[tree.feature[node]]} ≤ {tree.value[node]:.5g}"
            for child, answer in ((tree.left[node], "yes"), (tree.left[node] + 1, "no")):
                axes.plot([across[node], across[child]], [depth, depth + 1], color=GREY, linewidth=0.9)
                middle = (across[node] + across[child]) / 2
                axes.text(
                    middle,
                    depth + 0.45,
                    answer,
                    ha="center",
                    va="center",
                    fontsize=7.5,
                    bbox={"color": "white", "pad": 1},
                )
        box = {
            "boxstyle": "round,pad=0.35",
            "facecolor": "#e3eef7" if node in ends else "white",
            "edgecolor": BLUE if node in ends else INK,
        }
        axes.text(across[node], depth, label, ha="center", va="center", bbox=box)
    return figure
