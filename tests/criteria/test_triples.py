from itertools import combinations, pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import symid
from symid.strategies import latent_factor_graphs
from tests.criteria.reference import FactorGraph

MODEL = symid.parse("dag { h [latent]; a; b; c; d; e; f; a -> b -> c; d -> e; h -> {a b c d e}; a -> f; c -> f }")


@pytest.mark.parametrize(
    ("triple", "condition", "nodes", "words"),
    [
        (("c", "ab", "", "h"), "i", "h", "|Z| is 0"),
        (("c", "a", "d", "h"), "i", "a", "|Y| is 1"),
        (("c", "ab", "c", "h"), "ii", "c", "the node itself"),
        (("c", "ad", "d", "h"), "ii", "d", "Y must avoid"),
        (("c", "a", "", ""), "ii", "ach", "share a latent parent outside H: h"),
        (("c", "ad", "b", "h"), "iii", "b", "both in Z and a parent"),
        (("c", "ef", "d", "h"), "iii", "bd", "sided intersection"),
        (("c", "ab", "f", "h"), "iii", "f", "y <- h -> f"),
        (("e", "f", "", ""), "iii", "d", "reaches d"),
    ],
)
def test_the_failing_condition_and_nodes_are_named(triple, condition, nodes, words):
    check = symid.check_triple(MODEL, triple[0], *map(list, triple[1:]))
    assert not check and (check.condition, check.nodes) == (condition, tuple(nodes))
    assert f"condition ({condition})" in check.reason and words in check.reason


def test_needs_and_bad_names():
    assert symid.check_triple(MODEL, "e", ["b", "d"], "a", "h").needs == ("b",)
    with pytest.raises(symid.ClaimError, match="Y must be observed"):
        symid.check_triple(MODEL, "c", ["h"])
    with pytest.raises(symid.ClaimError, match="H must be latent"):
        symid.check_triple(MODEL, "c", ["a", "b"], ["d"], ["e"])
    with pytest.raises(symid.UnknownName):
        symid.check_triple(MODEL, "c", ["nobody"])


@settings(max_examples=40)
@given(latent_factor_graphs(4, 6, cyclic=True, bidirected=True), st.data())
def test_agrees_with_the_definition(model, data):
    graph = FactorGraph(model)
    h = data.draw(st.lists(st.sampled_from(model.latent), unique=True))
    node, *z = data.draw(st.permutations(model.observed))[: len(h) + 1]
    for y in combinations(model.observed, len(graph.parents(node)) + len(h)):
        check = symid.check_triple(model, node, y, z, h)
        assert check.condition == graph.failing_condition(node, y, z, h)
        if check:
            assert_is_system(model, check.half_treks, y, [*graph.parents(node), *z])


def assert_is_system(model, treks, starts, ends):
    assert sorted(trek.nodes[0] for trek in treks) == sorted(starts)
    assert sorted(trek.nodes[-1] for trek in treks) == sorted(ends)
    right = [node for trek in treks for node in trek.nodes[trek.first != "->" :]]
    assert len(right) == len(set(right))
    for trek in treks:
        for i, (a, b) in enumerate(pairwise(trek.nodes)):
            assert model.canonical(f"{a} {'->' if i else trek.first} {b}")
