"""The algebra that LF-HTC rests on."""

from itertools import combinations, pairwise
from math import prod

from hypothesis import given
from hypothesis import strategies as st

import symid
from symid.algebra.fields import QQ
from symid.strategies import latent_factor_graphs, points
from tests.criteria.reference import FactorGraph

POINTS = latent_factor_graphs(4, cyclic=True, bidirected=True).flatmap(points)


def value(point, name):
    model = point.model
    return point.value(model.coefficients[key]) if (key := model.canonical(name)) else QQ.number(0)


def i_minus_lambda(point):
    names = point.model.observed
    return QQ.matrix([[int(a == b) - value(point, f"{a} -> {b}") for b in names] for a in names])


@given(POINTS)
def test_omega_is_errors_plus_low_rank(point):
    names, latent, left = point.model.observed, point.model.latent, i_minus_lambda(point)
    loadings = QQ.matrix([[value(point, f"{h} -> {v}") for v in names] for h in latent])
    omega = QQ.matrix([[value(point, f"{a} <-> {b}") for b in names] for a in names]) + loadings.transpose() * loadings
    assert left.transpose() * QQ.matrix(point.sigma) * left == omega == QQ.matrix(point.omega)


@given(latent_factor_graphs(3, 6, cyclic=True).flatmap(points))
def test_entries_are_sums_over_half_treks(point):
    """With cycles the sum is infinite. By Mason's rule it runs over the half-treks that repeat no node, each times
    det(I - Lambda) on the nodes off its right side, over the whole determinant; without cycles both are 1."""
    names, graph, left = point.model.observed, FactorGraph(point.model), i_minus_lambda(point)

    def loops_off(path):
        rest = [i for i, name in enumerate(names) if name not in path]
        return QQ.det([[left[i, j] for j in rest] for i in rest]) / left.det()

    def monomial(start, path):
        top = value(point, f"{start} <-> {start}" if path[0] == start else f"{path[0]} -> {start}")
        return top * prod(value(point, f"{a} -> {b}") for a, b in pairwise(path))

    sums = [[sum(monomial(a, p) * loops_off(p) for _, p in graph.half_treks(a, b)) for b in names] for a in names]
    assert left.transpose() * QQ.matrix(point.sigma) == QQ.matrix(sums)


@given(latent_factor_graphs(5, 8, cyclic=True, bidirected=True), st.data())
def test_the_stated_minors_vanish_and_the_others_do_not(model, data):
    omega = data.draw(points(model)).omega

    def minor(rows, columns):
        return QQ.det([[omega[model.node(a)][model.node(b)] for b in columns] for a in rows])

    for step in symid.lfhtc(model).steps:
        y_z = [trek.nodes[0] for trek in step.half_treks if trek.nodes[-1] in step.z]
        assert minor(y_z, step.z)
        assert not any(minor(rows, [*step.z, step.node]) for rows in combinations(step.y, len(step.z) + 1))
        # The rank drop is the criterion's doing: a row that breaks condition (ii) ends it.
        assert minor([*y_z, step.node], [*step.z, step.node])
