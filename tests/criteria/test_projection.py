from itertools import combinations

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import symid
from symid.strategies import latent_factor_graphs, mixed_graphs, models, points


def edges(model):
    return {edge.name for edge in model.edges if not edge.is_variance}


def test_paths_and_treks_through_latents():
    model = symid.parse("dag { f [latent]; g [latent]; a -> f -> g -> b; f -> c; g <-> d; b -> g; e }")
    projection = symid.latent_projection(model)
    assert edges(projection) == {"a -> b", "a -> c", "b <-> c", "b <-> d"}
    assert (projection.observed, projection.latent) == (model.observed, ())


@given(mixed_graphs(cyclic=True))
def test_a_mixed_graph_is_its_own_projection(model):
    assert symid.latent_projection(model) == model


@given(latent_factor_graphs(cyclic=True, bidirected=True), st.data())
def test_bidirected_edges_are_the_support_of_omega(model, data):
    omega, graph = data.draw(points(model)).omega, symid.latent_projection(model).graph
    for a, b in combinations(range(graph.size), 2):
        assert bool(omega[a][b]) == bool(graph.siblings[a] >> b & 1)


@given(models(cyclic=False, fixed=False, shared=False), st.data())
def test_the_projection_keeps_marginal_independence(model, data):
    first, second = (data.draw(points(m)).sigma for m in (model, symid.latent_projection(model)))
    assert [list(map(bool, row)) for row in first] == [list(map(bool, row)) for row in second]


def is_witness(model, nodes, sink):
    directed, bidirected = nx.DiGraph(), nx.Graph()
    for graph, kind in ((directed, model.paths), (bidirected, model.covariances)):
        graph.add_nodes_from(nodes)
        graph.add_edges_from((e.source, e.target) for e in kind if {e.source, e.target} <= set(nodes))
    return nx.is_connected(bidirected) and nx.ancestors(directed, sink) | {sink} == set(nodes)


@given(mixed_graphs(3, 6))
def test_global_identifiability_against_all_subgraphs(model):
    subsets = [nodes for size in range(2, 7) for nodes in combinations(model.observed, size)]
    answer = symid.global_identifiability(model)
    assert answer.holds == (not any(is_witness(model, nodes, sink) for nodes in subsets for sink in nodes))
    if answer:
        assert not symid.lfhtc(model).not_shown
    else:
        assert len(answer.nodes) > 1 and is_witness(model, answer.nodes, answer.sink)


def test_a_cycle_is_a_witness():
    answer = symid.global_identifiability(symid.parse("dag { z -> a -> b -> c -> a; c -> y }"))
    assert str(answer) == "Not globally identifiable: a -> b -> c -> a is a cycle."


@pytest.mark.parametrize("model", [symid.parse("dag { h [latent]; h -> a }"), symid.Model.from_edges([("a", "b", 1)])])
def test_the_global_test_refuses_other_models(model):
    with pytest.raises(symid.ModelError, match="for mixed graphs"):
        symid.global_identifiability(model)
