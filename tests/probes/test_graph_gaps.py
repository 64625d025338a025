"""Structural entropy, its partitions and its null, on graphs whose answers are known."""

import math
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planted import cliques

from levergate.errors import LevergateError
from levergate.probes import Thresholds, graphs, structural_entropy
from levergate.probes.edges import Edges
from levergate.probes.gaps import RESOLUTIONS, gaps
from levergate.probes.louvain import louvain
from levergate.probes.nulls import null_graphs
from levergate.probes.structure import best_of, over_all_pairs

seeded = settings(max_examples=25, deadline=None, derandomize=True, database=None)
seeds = st.integers(0, 2**32 - 1)


def judged(*layers, seed=0):
    return best_of("planted", layers, Thresholds(), np.random.default_rng(seed)).result


def weighted(seed, nodes):
    """A ring with random chords and random weights."""
    rng = np.random.default_rng(seed)
    present = (rng.random((nodes, nodes)) < 0.2) | (np.eye(nodes, k=1) > 0)
    upper = np.triu(present * rng.uniform(0.1, 1, (nodes, nodes)), 1)
    return upper + upper.T


def by_definition(graph, labels):
    """The code length of one step of a random walk: entering a community, then a node in it."""
    degrees, total, bits = graph.sum(axis=1), graph.sum(), 0.0
    for label in set(labels):
        inside = np.array(labels) == label
        volume, cut = degrees[inside].sum(), graph[inside][:, ~inside].sum()
        bits -= cut / total * math.log2(volume / total)
        bits -= sum(each / total * math.log2(each / volume) for each in degrees[inside])
    return bits


def partitions(nodes):
    if nodes == 1:
        return [[0]]
    return [[*rest, last] for rest in partitions(nodes - 1) for last in range(max(rest) + 2)]


def test_four_disjoint_cliques():
    graph = cliques(4, 8)
    assert structural_entropy(graph) == pytest.approx(5)
    assert structural_entropy(graph, np.arange(32) // 8) == pytest.approx(3)
    result = judged(graph)
    assert result.gap == pytest.approx(0.4)
    assert result.margin == pytest.approx(0.18, abs=0.02)
    assert result.passed


def test_two_triangles_joined_by_an_edge():
    graph = cliques(2, 3)
    graph[2, 3] = graph[3, 2] = 1
    assert structural_entropy(graph) == pytest.approx(2.5567, abs=1e-4)
    assert structural_entropy(graph, [7, 7, 7, -1, -1, -1]) == pytest.approx(1.6995, abs=1e-4)
    assert judged(graph).gap == pytest.approx(0.3353, abs=1e-4)


def test_a_complete_graph_has_a_gap_when_halved_but_no_margin():
    graph = cliques(1, 32)
    assert 1 - structural_entropy(graph, np.arange(32) // 16) / 5 == pytest.approx(0.0968, abs=1e-4)
    assert judged(graph).margin == pytest.approx(0, abs=1e-9)
    assert judged(graph).passed is False


@pytest.mark.parametrize(("edges", "gap"), [(256, 0.30), (100, 0.56)])
def test_a_random_graph_has_a_wide_gap_that_its_null_explains(edges, gap):
    result = judged(nx.to_numpy_array(nx.gnm_random_graph(128, edges, seed=1)))
    assert result.gap == pytest.approx(gap, abs=0.04)
    assert result.margin == pytest.approx(0, abs=0.025)
    assert result.passed is False


def test_smoothness_alone_passes_on_a_ring_lattice():
    result = judged(nx.to_numpy_array(nx.circulant_graph(64, [1, 2, 3])))
    assert result.margin == pytest.approx(0.13, abs=0.02)
    assert result.passed


@seeded
@given(seeds, st.integers(3, 20))
def test_entropy_follows_its_definition_in_any_units(seed, nodes):
    graph = weighted(seed, nodes)
    labels = np.random.default_rng(seed).integers(4, size=nodes).tolist()
    assert structural_entropy(1e9 * graph, labels) == pytest.approx(by_definition(graph, labels))
    for trivial in (np.zeros(nodes), np.arange(nodes)):
        assert structural_entropy(graph, trivial) == pytest.approx(structural_entropy(graph))


def test_a_self_loop_adds_to_the_degree_and_not_to_the_cut():
    graph = weighted(0, 6) + np.diag(np.arange(6.0))
    labels = [0, 0, 1, 1, 2, 2]
    assert structural_entropy(graph, labels) == pytest.approx(by_definition(graph, labels))


@pytest.mark.parametrize(
    "graph", [np.zeros((3, 3)), np.ones((2, 3)), np.tri(3), -cliques(1, 3), np.full((2, 2), np.nan)]
)
def test_entropy_refuses_what_is_no_graph(graph):
    with pytest.raises(LevergateError, match="adjacency"):
        structural_entropy(graph)


@seeded
@given(seeds, st.integers(3, 6))
def test_a_small_graph_gets_its_best_partition(seed, nodes):
    graph = weighted(seed, nodes)
    least = min(by_definition(graph, labels) for labels in partitions(nodes))
    found = gaps([graph], 1, np.random.default_rng(0))
    assert found.gap[0] == pytest.approx(1 - least / by_definition(graph, [0] * nodes))


@pytest.mark.parametrize("resolution", RESOLUTIONS)
def test_louvain_reaches_the_modularity_that_networkx_does(resolution):
    matrices = [weighted(seed, 40) for seed in range(24)]
    labels = louvain(Edges.of(matrices), np.full(24, resolution), np.random.default_rng(0))
    shortfalls = []
    for graph, found in zip(map(nx.from_numpy_array, matrices), labels, strict=True):
        ours = [set(np.flatnonzero(found == label)) for label in set(found)]
        theirs = nx.community.louvain_communities(graph, resolution=resolution, seed=0)
        scores = [
            nx.community.modularity(graph, each, resolution=resolution) for each in (ours, theirs)
        ]
        shortfalls.append(scores[1] - scores[0])
    assert np.mean(shortfalls) == pytest.approx(0, abs=0.005)


def test_isolated_nodes_are_communities_of_their_own():
    graph = np.pad(cliques(2, 5), (0, 4))
    labels = gaps([graph], 1, np.random.default_rng(0)).communities[0]
    assert sorted(np.unique(labels, return_counts=True)[1]) == [1, 1, 1, 1, 5, 5]


@seeded
@given(seeds, st.integers(4, 24))
def test_a_null_keeps_every_degree_and_weight_and_stays_simple(seed, nodes):
    edges = Edges.of([weighted(seed, nodes), weighted(seed + 1, nodes)])
    null = null_graphs(edges, np.random.default_rng(seed))
    for graph in (0, 1):
        own = edges.graph == graph
        before, after = (
            nx.Graph(zip(each.first[own], each.second[own], strict=True)) for each in (edges, null)
        )
        assert dict(after.degree) == dict(before.degree)
        assert nx.number_of_selfloops(after) == 0
        assert sorted(null.weight[own]) == sorted(edges.weight[own])


def test_the_null_is_uniform_over_graphs_with_those_degrees():
    """Of the 70 graphs in which six nodes have two edges each, 10 are two triangles."""
    null = gaps([cliques(2, 3)], 2000, np.random.default_rng(0)).null
    assert np.mean(np.isclose(null, 1 / math.log2(6))) == pytest.approx(10 / 70, abs=0.025)


def test_the_best_of_many_random_layers_pays_for_being_chosen():
    rng = np.random.default_rng(0)

    def layer():
        return graphs.symmetrised(np.triu(rng.exponential(size=(6, 6))))

    found = [judged(*(layer() for _ in range(16))) for _ in range(40)]
    luckiest = [min(layer.p for layer in each.others.values()) for each in found]
    assert np.mean(np.array(luckiest) <= 0.05) == pytest.approx(1 - 0.95**16, abs=0.2)
    assert sum(each.p <= 0.05 for each in found) <= 5
    assert np.mean([each.margin for each in found]) == pytest.approx(0, abs=0.006)


def test_one_structured_layer_among_random_ones_is_found():
    noise = [nx.to_numpy_array(nx.gnm_random_graph(32, 112, seed=seed)) for seed in range(2)]
    result = judged(noise[0], np.zeros((32, 32)), cliques(4, 8), noise[1])
    assert result.passed
    assert "Layer 2" in result.reason


def test_a_margin_at_the_threshold_is_undecided():
    margin = judged(cliques(4, 8)).margin
    found = best_of("planted", [cliques(4, 8)], Thresholds(margin=margin), np.random.default_rng(0))
    assert found.result.passed is None


@pytest.mark.parametrize(
    ("graph", "reason"),
    [(np.zeros((8, 8)), "no edges"), (cliques(8, 2), "disconnected"), (cliques(1, 4), "4 nodes")],
)
def test_a_graph_that_cannot_beat_a_null_is_undecided(graph, reason):
    assert judged(graph).passed is None
    assert reason in judged(graph).reason


def test_measured_zeros_move_like_any_other_weight():
    """Of the 455 ways to choose three of six entities' pairs, 15 are disjoint."""
    result = over_all_pairs(
        "coupling", cliques(3, 2), Thresholds(), np.random.default_rng(0)
    ).result
    assert result.p == pytest.approx(15 / 455, abs=0.012)
    assert result.passed


def test_nearly_even_couplings_have_no_margin():
    graph = cliques(1, 6) + 0.2 * cliques(2, 3)
    result = over_all_pairs("coupling", graph, Thresholds(), np.random.default_rng(0)).result
    assert result.margin < 0.02
    assert result.passed is False


def test_transitions_span_four_steps_and_never_two_episodes():
    counted = graphs.transitions(np.arange(11), np.repeat([0, 1], [6, 5]))
    assert np.argwhere(np.triu(counted)).tolist() == [[0, 4], [1, 5], [6, 10]]


def test_ties_at_the_cut_fall_at_random():
    kept = graphs.strongest_share(cliques(1, 40), 0.2, np.random.default_rng(0))
    assert kept.sum() == 2 * 156
    assert kept.sum(axis=0).max() < 20


def test_each_node_keeps_its_strongest_edges():
    graph = np.zeros((4, 4))
    for weight, (a, b) in enumerate(combinations(range(4), 2), 1):
        graph[a, b] = graph[b, a] = weight
    kept = graphs.strongest_of_each(graph, 1, np.random.default_rng(0))
    assert np.argwhere(np.triu(kept)).tolist() == [[0, 3], [1, 3], [2, 3]]
