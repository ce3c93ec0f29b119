"""Decision trees and dendrograms."""

import textwrap
from typing import Any

import numpy as np

from prpy.algebra.mapping import Mapping
from prpy.algebra.routines import sink
from prpy.algebra.support.options import Count
from prpy.classifiers.trees.text import TreeNode
from prpy.classifiers.trees.tree import Tree
from prpy.clustering.hierarchy import Dendrogram
from prpy.plotting.canvas import chart_axes
from prpy.plotting.styles import NEUTRAL, Axes, colour, ink, literal

_MOST_ENDS = 12  # side by side, in a tree that is still readable
_MOST_LEAVES = 100  # of a dendrogram
_LETTER, _LEVEL = 0.078, 0.95  # inches, for text of 9 points


def _readable_depth(W: Tree) -> int:
    """The deepest level, up to 6, at which the tree is not yet too wide."""
    nodes = list(W.walk(6))
    widths = [sum(n.depth == depth or (n.depth < depth and n.feature is None) for n in nodes) for depth in range(1, 7)]
    return max(sum(width <= _MOST_ENDS for width in widths), 1)


def _wrapped(text: Any) -> str:
    return textwrap.fill(str(text), 16, max_lines=3, placeholder="...", break_on_hyphens=False)


def _node_text(node: TreeNode, depth: int) -> str:
    """The question, or else the answer with its numbers of objects and errors."""
    if node.feature is not None and node.depth < depth:
        return _wrapped(node.feature)
    size = sum(node.counts.values())
    wrong = size - node.counts[node.label]
    return f"{_wrapped(node.label)}\n({size}{f', {wrong} wrong' * (wrong > 0)})"


def _branch_text(node: TreeNode) -> str:
    """The condition without its feature, which stands in the node above."""
    if node.condition is None:
        return ""
    if node.condition.categories:
        return _wrapped(", ".join(map(str, node.condition.categories)))
    return node.branch.removeprefix(f"{node.condition.feature} ").replace("<=", "\N{LESS-THAN OR EQUAL TO}")


def _layout(nodes: list[TreeNode], depth: int) -> tuple[dict[int, float], float]:
    """Each node's x, and the whole width, in inches. A subtree gets the room of its children, or of its own text."""
    room = dict.fromkeys((node.number for node in nodes), 0.0)
    below = dict(room)
    for node in reversed(nodes):
        letters = max(map(len, f"{_node_text(node, depth)}\n{_branch_text(node)}".split("\n")))
        room[node.number] = max(below[node.number], _LETTER * letters + 0.3)
        if node.parent is not None:
            below[node.parent] += room[node.number]
    x, free = {}, {None: 0.0}
    for node in nodes:
        x[node.number] = free[node.parent] + room[node.number] / 2  # type: ignore[index]
        free[node.parent] += room[node.number]  # type: ignore[index]
        free[node.number] = x[node.number] - below[node.number] / 2  # type: ignore[index]
    for node in reversed(nodes):
        if children := [x[child.number] for child in nodes if child.parent == node.number]:
            x[node.number] = (children[0] + children[-1]) / 2
    return x, room[0]


def _draw_node(ax: Axes, node: TreeNode, x: dict[int, float], depth: int, fill: str, size: float) -> None:
    paper = np.array(ax.get_facecolor()[:3])
    text: dict[str, Any] = {"ha": "center", "va": "center", "fontsize": size}
    here, end = (x[node.number], -node.depth), node.feature is None or node.depth == depth
    if node.parent is not None:
        ax.plot(
            [x[node.parent], x[node.parent], here[0], here[0]], here[1] + np.array([1, 0.68, 0.68, 0]), color=NEUTRAL
        )
        ax.text(here[0], here[1] + 0.46, literal(_branch_text(node)), bbox={"fc": paper, "lw": 0, "pad": 1}, **text)
    box: dict[str, Any] = {"boxstyle": "round,pad=0.35", "fc": paper, "ec": ink()}
    if end:
        from matplotlib.colors import to_rgb

        box |= {"fc": 0.7 * paper + 0.3 * np.array(to_rgb(fill)), "ec": fill, "ls": "--" if node.feature else "-"}
    ax.text(*here, literal(_node_text(node, depth)), bbox=box, **text)


@sink(takes=Mapping)
def plottree(W: Any, depth: Count | None = None, ax: Any = None) -> Any:
    """Draw a trained decision tree. A leaf has the colour of its class, and counts its training objects and errors.

    Parameters
    ----------
    depth
        The number of levels to draw (default: as many as stay readable). A node that goes on has a dashed edge.

    Examples
    --------
    >>> [text.get_text() for text in plottree(golf() * id3c).texts][:3]
    ['Outlook', 'overcast', 'Play\\n(4)']
    """
    tree = W.stages[-1] if isinstance(W, Mapping) else W
    tree = getattr(tree, "winner", tree)
    if not isinstance(tree, Tree):
        raise TypeError(f"plottree draws one trained tree, as in plottree(A * treec), but got {W!r:.80}.")
    depth = min(depth or _readable_depth(tree), tree.depth)
    nodes = list(tree.walk(depth))
    if len(nodes) > 500:
        raise ValueError(f"plottree cannot fit {len(nodes):,} nodes in a picture. Lower the depth, or use print(W).")
    x, width = _layout(nodes, depth)
    height = _LEVEL * (depth + 0.7)
    ax = chart_axes(ax, (min(max(width, 3), 30) + 0.1, min(height, 30) + 0.1 + 0.3 * (depth < tree.depth)))
    ax.set(xlim=(0, width), ylim=(-depth - 0.4, 0.3))
    ax.set_axis_off()
    given = ax.get_position().size * ax.figure.bbox.size / ax.figure.dpi
    size = 9 * min(1, *(1.29 * given / (width, height)))  # the layout will take away the default margins
    places = {label: j for j, label in enumerate(np.asarray(tree.labels).tolist())}
    for node in nodes:
        _draw_node(ax, node, x, depth, colour(places[node.label]), size)
    if depth < tree.depth:
        ax.set_title(f"The first {depth} of {tree.depth} levels", fontsize="medium")
    return ax


@sink(takes=Dendrogram)
def plotdg(tree: Any, k: Count | None = None, ax: Any = None) -> Any:
    """Draw the dendrogram that `hclust` gives. Of over 100 objects it shows the last 30 clusters, with their sizes.

    Parameters
    ----------
    k
        Mark the cut into k clusters, and colour them as `scatterd` colours `setlabels(A, tree.cut(k))`.

    Examples
    --------
    >>> ax = hclust(distm([0, 1, 3, 10])) * plotdg
    >>> [label.get_text() for label in ax.get_xticklabels()]
    ['3', '2', '0', '1']
    """
    from scipy.cluster.hierarchy import dendrogram

    if not isinstance(tree, Dendrogram) or len(tree.linkage) == 0:
        raise TypeError(
            "plotdg draws the dendrogram of two or more objects: write plotdg(hclust(distm(A))), without k."
        )
    m, heights = len(tree.linkage) + 1, tree.linkage[:, 2]
    clusters = tree.cut(k or 1).tolist()
    for first in tree.linkage[:, 0].astype(int):
        clusters.append(clusters[first])
    shown = m if m <= _MOST_LEAVES else min(max(30, k or 1), _MOST_LEAVES)
    names = np.arange(m) if tree.labels is None else tree.labels
    ax = chart_axes(ax, (float(np.clip(0.11 * shown + 1, 6.4, 11)), 3.8))
    dendrogram(
        tree.linkage,
        p=shown,
        truncate_mode="lastp",
        link_color_func=lambda node: colour(clusters[node]) if node <= 2 * m - 1 - (k or 1) else NEUTRAL,
        leaf_label_func=lambda node: (
            literal(names[node]) if shown == m else f"{tree.linkage[node - m, 3] if node >= m else 1:.0f}"
        ),
        leaf_rotation=90 if shown == m and m * max(len(str(name)) for name in names) > 50 else 0,
        leaf_font_size=9 if shown <= 40 else 7,
        ax=ax,
    )
    if k and 1 < k < m:
        ax.axhline(heights[m - k - 1 : m - k + 1].mean(), color=ink(), linestyle="--", linewidth=1)
    ax.set(xlabel="Objects" if shown == m else "Objects in the cluster", ylabel=f"Dissimilarity, {tree.method} linkage")
    return ax
