"""Matches two noisy copies of a network, and draws the matching with its confidence.

    python examples/plot_matching.py matching.png

Needs networkx and matplotlib.
"""

import sys

import fovea
import matplotlib.pyplot as plt
import networkx as nx
import numpy as np


def noisy_copy(graph: nx.Graph, random: np.random.Generator) -> nx.Graph:
    """Without weights, and without a tenth of the edges."""
    copy = nx.empty_graph(graph.nodes)
    copy.add_edges_from(edge for edge in graph.edges if random.random() > 0.1)
    return copy


random = np.random.default_rng(1)
original = nx.les_miserables_graph()
a, b = noisy_copy(original, random), noisy_copy(original, random)

# The copies share their names, which fovea does not look at. So they tell which pairs are right.
result = fovea.match(a, b)
pairs = result.to_dict()
confidence = dict(zip(result.nodes_a, result.confidence, strict=True))
is_right = {node: pairs.get(node) == node for node in a}

place_a = nx.kamada_kawai_layout(original, weight=None)
place_b = {node: place + (2.2, 0) for node, place in place_a.items()}
figure, axes = plt.subplots(figsize=(11, 4.5), layout="constrained")
colours = plt.get_cmap("viridis")
for node, partner in pairs.items():
    ends = np.transpose([place_a[node], place_b[partner]])
    axes.plot(*ends, color=colours(confidence[node]), linewidth=0.5, alpha=0.4, zorder=0)
for graph, places, shown in ((a, place_a, list(pairs)), (b, place_b, list(pairs.values()))):
    nx.draw_networkx_edges(graph, places, edge_color="0.4", width=0.5, ax=axes)
    dots = axes.scatter(
        *np.transpose([places[node] for node in shown]),
        c=[confidence[node] for node in pairs],
        edgecolors=["white" if is_right[node] else "red" for node in pairs],
        cmap=colours,
        vmin=0,
        vmax=1,
        s=70,
        zorder=3,
    )
figure.colorbar(dots, label="confidence in the partner")
axes.set_title(
    f"{sum(is_right.values())} of {len(a)} partners are right; the others are ringed red"
)
axes.set_axis_off()
figure.savefig(sys.argv[1] if len(sys.argv) > 1 else "matching.png", dpi=110)
