"""Trek separators against the ranks of covariance blocks."""

from hypothesis import given, settings
from hypothesis import strategies as st

from symid.algebra.fields import QQ
from symid.algebra.steps import Form
from symid.criteria.separators import trek_separator
from symid.strategies import mixed_graphs, points


@settings(max_examples=150)
@given(mixed_graphs(3, 7, cyclic=True), st.booleans(), st.data())
def test_a_separator_bounds_the_rank_and_meets_it_for_plain_variables(model, plain, data):
    graph, point = model.graph, data.draw(points(model))

    def forms():
        nodes = data.draw(st.lists(st.integers(0, graph.size - 1), min_size=1, max_size=4))
        return [Form(v, tuple(p for p in graph.incoming[v] if not plain and data.draw(st.booleans()))) for v in nodes]

    def weights(form):
        return [(form.node, 1), *((p, -point.incoming[form.node][p]) for p in form.removed)]

    rows, columns = forms(), forms()
    block = [
        [sum(point.sigma[a][b] * x * y for a, x in weights(r) for b, y in weights(c)) for c in columns] for r in rows
    ]
    rank, size = QQ.matrix(block).rank(), trek_separator(graph, rows, columns).size
    assert size == rank if plain else size >= rank
