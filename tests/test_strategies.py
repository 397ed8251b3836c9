import subprocess
import sys

import numpy
import pytest
from hypothesis import Phase, find, given, settings
from hypothesis import strategies as st

from symid.algebra.fields import fraction
from symid.criteria.assumptions import obstacle
from symid.strategies import latent_factor_graphs, mixed_graphs, models, parameter_values, points

UNSHRUNK = settings(max_examples=500, phases=[Phase.generate])


@given(mixed_graphs(3, 4) | latent_factor_graphs(3, 4))
def test_defaults_are_acyclic_free_graphs(model):
    assert 3 <= len(model.observed) <= 4 and model.graph.is_acyclic and obstacle(model) is None


@given(models(cyclic=False, latent_parents=False, fixed=False, shared=False))
def test_features_can_be_turned_off(model):
    assert model.graph.is_acyclic and obstacle(model) is None


@pytest.mark.parametrize("reason", ["has a parent", "is correlated", "is fixed", "is shared"])
def test_general_models_have_each_feature(reason):
    assert find(models(), lambda model: reason in (obstacle(model) or ""), settings=UNSHRUNK)


@pytest.mark.parametrize("strategy", [models(), mixed_graphs(cyclic=True), latent_factor_graphs(cyclic=True)])
def test_cycles_occur(strategy):
    assert find(strategy, lambda model: not model.graph.is_acyclic, settings=UNSHRUNK)


@given(models(), st.data())
def test_values_give_a_covariance_matrix(model, data):
    assert tuple(data.draw(parameter_values(model))) == model.parameters
    sigma = [[float(fraction(entry)) for entry in row] for row in data.draw(points(model)).sigma]
    assert numpy.linalg.eigvalsh(sigma).min() > 0


def test_without_hypothesis_help_works_and_the_extra_is_named():
    script = "import sys; sys.modules['hypothesis'] = None; import symid; help(symid); symid.strategies"
    run = subprocess.run([sys.executable, "-c", script], stdin=subprocess.DEVNULL, capture_output=True)
    assert b"identify(" in run.stdout
    assert b"symid[strategies]" in run.stderr
