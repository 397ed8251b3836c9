import pickle
from fractions import Fraction

import networkx as nx
import pytest
from hypothesis import given

import symid
from symid import Model
from symid.model.graph import members
from symid.strategies import mixed_graphs


def test_a_latent_gets_unit_variance_unless_a_loading_sets_its_scale():
    model = Model.from_edges([("f", "a"), ("g", "b", 0.1)], latent=["f", "g"])
    assert model.coefficients["f <-> f"].constant == 1
    assert model.coefficients["g <-> g"].parameter == "g <-> g"
    assert model.coefficients["g -> b"].constant == Fraction(1, 10)


def test_a_path_fixed_at_zero_is_no_edge():
    assert Model.from_edges([("a", "b"), ("b", "a", 0)]).graph.is_acyclic


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"paths": [("a", "a")]}, "self-loop"),
        ({"paths": [("a", "b", 1), ("a", "b", 2)]}, "twice"),
        ({"paths": [("a", "b")], "latent": "ab"}, "no observed"),
        ({"paths": [("a", "b")], "latent": "a", "observed": "a"}, "both observed and latent"),
        ({"paths": [("a", "b", float("nan"))]}, "not a finite number"),
        ({"paths": [("a", " ")]}, "blank"),
    ],
)
def test_invalid_models_are_refused(arguments, message):
    with pytest.raises(symid.ModelError, match=message):
        Model.from_edges(**arguments)


def test_names_that_contain_arrows_stay_distinct():
    model = Model.from_edges([("a -> b", "c"), ("a", "b -> c")])
    assert len({edge.name for edge in model.paths}) == 2
    assert model.canonical('"a -> b" -> c') == model.paths[0].name


def test_models_are_values():
    model = symid.parse("a -> b; b <-> c")
    assert pickle.loads(pickle.dumps(model)) == model == Model.from_edges([("a", "b")], [("c", "b")])
    assert len({model, symid.parse("a -> b; c <-> b"), symid.parse("a -> b -> c")}) == 2


@given(mixed_graphs(max_observed=8, cyclic=True))
def test_blocks_and_closures_agree_with_networkx(model):
    graph = model.graph
    other = nx.DiGraph({v: members(graph.children[v]) for v in range(graph.size)})
    assert sorted(graph.blocks) == sorted(map(sorted, nx.strongly_connected_components(other)))
    place = {v: i for i, block in enumerate(graph.blocks) for v in block}
    assert all(place[a] <= place[b] for a, b in other.edges)
    for v in other:
        assert set(members(graph.descendants[v])) == nx.descendants(other, v) | {v}
        assert set(members(graph.ancestors[v])) == nx.ancestors(other, v) | {v}
