"""C2a and C2b for each latent class: which graph decides, and which stand beside it."""

from dataclasses import dataclass, replace
from zlib import crc32

import numpy as np
from scipy.sparse.csgraph import connected_components

from levergate.probes import graphs, structure
from levergate.probes.alignment import alignment
from levergate.probes.arrays import Numbers
from levergate.probes.episodes import Episodes
from levergate.probes.kmeans import NODES, Clusters, kmeans
from levergate.probes.recovery import recovery
from levergate.probes.relations import Attention, Entities
from levergate.probes.results import Alignment, LatentClass, Structure
from levergate.probes.returns import at_every_state, monte_carlo
from levergate.probes.structure import Finding
from levergate.probes.thresholds import Thresholds
from levergate.stats.arrays import Floats, Indices

_MIN_MOVES = 4 * NODES
_MIN_USED = NODES // 4


@dataclass(frozen=True, eq=False)
class Communities:
    latent_class: LatentClass
    c2a: Finding
    c2b: Alignment

    def beside(self, untrained: "Communities | None") -> "Communities":
        if untrained is None:
            return self
        c2a = replace(self.c2a, result=replace(self.c2a.result, untrained=untrained.c2a.result))
        return replace(self, c2a=c2a, c2b=replace(self.c2b, untrained=untrained.c2b))


def communities(
    episodes: Episodes, relations: Attention | Entities | None, thresholds: Thresholds
) -> Communities:
    if isinstance(relations, Entities):
        return _entity(relations, thresholds)
    if isinstance(relations, Attention):
        layers = relations.untrained
        return _token(relations.trained, thresholds).beside(
            None if layers is None else _token(layers, thresholds)
        )
    latent = episodes.untrained_latent
    return _monolithic(episodes.latent, episodes, thresholds, descriptive=True).beside(
        None if latent is None else _monolithic(latent, episodes, thresholds, descriptive=False)
    )


def _stream(purpose: str) -> np.random.Generator:
    """Each step draws alone, so that giving a control cannot move the figures that decide."""
    return np.random.default_rng(crc32(purpose.encode()))


def _with_others(finding: Finding, others: dict[str, Structure]) -> Finding:
    return replace(finding, result=replace(finding.result, others=others))


def _monolithic(
    latent: Numbers, episodes: Episodes, thresholds: Thresholds, descriptive: bool
) -> Communities:
    unjudged = Alignment(None, "There are no communities to align.")
    if reason := episodes.shortage or _too_few_moves(episodes):
        return Communities("monolithic", structure.undecided("transition", reason), unjudged)

    clusters = kmeans(latent, _stream("k-means"))
    c2a = _transition(clusters, episodes, thresholds)
    if descriptive:
        c2a = _with_others(c2a, {"knn": _knn(clusters, thresholds).result})
    if c2a.gaps is None:
        return Communities("monolithic", c2a, unjudged)

    labels = np.take_along_axis(c2a.gaps.communities, clusters.node, axis=1)
    c2b = alignment(
        "return", monte_carlo(episodes), labels, episodes, thresholds, _stream("return")
    )
    if descriptive:
        target = at_every_state(episodes.reward)
        reward = alignment("reward", target, labels, episodes, thresholds, _stream("reward"))
        c2b = replace(c2b, others={"reward": reward})
    return Communities("monolithic", c2a, c2b)


def _too_few_moves(episodes: Episodes) -> str | None:
    if (moves := len(graphs.move_starts(episodes.episode))) >= _MIN_MOVES:
        return None
    return f"Too few moves of {graphs.LAG} steps ({moves}) for a graph: collect {_MIN_MOVES}."


def _transition(clusters: Clusters, episodes: Episodes, thresholds: Thresholds) -> Finding:
    if (used := min(len(np.unique(node)) for node in clusters.node)) < _MIN_USED:
        reason = f"The latent takes too few distinct values ({used}) for a transition graph."
        return structure.undecided("transition", reason)
    rng = _stream("transition")
    whole = [graphs.transitions(node, episodes.episode) for node in clusters.node]
    kept = [graphs.strongest_share(graph, thresholds.kept_transitions, rng) for graph in whole]
    finding = structure.pooled("transition", kept, thresholds, rng)
    apart = [_apart(*each, episodes.episode) for each in zip(whole, clusters.node, strict=True)]
    if finding.gaps is None or np.mean(apart) <= 0.5:
        return finding
    reason = (
        "The transition graph is disconnected into single episodes, so its communities say "
        "nothing of the task: collect episodes that share states."
    )
    return replace(finding, result=replace(finding.result, passed=None, reason=reason))


def _apart(graph: Floats, node: Indices, episode: Indices) -> float:
    """The share of states in components that only one episode visits."""
    component = connected_components(graph)[1][node]
    visitors = np.bincount(np.unique(episode * NODES + component) % NODES)
    return float(np.mean(visitors[component] == 1))


def _knn(clusters: Clusters, thresholds: Thresholds) -> Finding:
    rng = _stream("knn")
    kept = [
        graphs.strongest_of_each(graphs.cosines(*each), thresholds.neighbours, rng)
        for each in zip(clusters.centroids, clusters.node, strict=True)
    ]
    return structure.pooled("knn", kept, thresholds, rng)


def _token(layers: list[Floats], thresholds: Thresholds) -> Communities:
    rng = _stream("attention")
    kept = [graphs.strongest_of_each(layer, thresholds.attended, rng) for layer in layers]
    c2b = Alignment(None, "Attention joins positions in a window, so C2b does not apply.")
    return Communities("token", structure.best_of("attention", kept, thresholds, rng), c2b)


def _entity(entities: Entities, thresholds: Thresholds) -> Communities:
    def both(name: str) -> Communities | None:
        if (graph := entities.graphs.get(name)) is None:
            return None
        kind = name.removeprefix("untrained_")
        c2a = structure.over_all_pairs(kind, graph.clip(0), thresholds, _stream("pairs"))
        c2b = recovery(kind, graph, entities.known, thresholds, _stream("recovery"))
        return Communities("entity", c2a, c2b).beside(both(f"untrained_{name}"))

    coupling, similarity = both("coupling"), both("similarity")
    assert coupling is not None
    if similarity is None:
        return coupling
    c2a = _with_others(coupling.c2a, {"similarity": similarity.c2a.result})
    return Communities("entity", c2a, replace(coupling.c2b, others={"similarity": similarity.c2b}))
