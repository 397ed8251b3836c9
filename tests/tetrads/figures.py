"""Models and covariance matrices that the tetrad tests share."""

from pathlib import Path

from symid import Model, read
from symid.algebra.fields import QQ, fraction
from symid.algebra.point import Point

EXAMPLES = Path(__file__).parents[2] / "examples"
FIGURE_3 = "T1>T2,A,B,C T2>X,Y,Z H>C,Z"
FIGURE_4 = FIGURE_3 + " H2>T1,A"
FIGURE_5 = "T1>T2,A,B,C,Z T2>X,Y,V,Z"


def example(number):
    return read(EXAMPLES / f"silva_figure{number}.dag")


def dag(text):
    """`P>Q,R` is two edges from P. Names that start with T, H or L are latent."""
    paths = [(item.split(">")[0], child) for item in text.split() for child in item.split(">")[1].split(",")]
    names = sorted({name for path in paths for name in path})
    latent = [name for name in names if name[0] in "THL"]
    return Model.from_edges(paths, latent=latent, observed=[name for name in names if name not in latent])


def unit_point(model):
    return Point(model, QQ, {name: QQ.number(1) for name in model.parameters})


def sigma(point):
    return [[fraction(entry) for entry in row] for row in point.sigma]


def cov(point, a, b, given=None):
    """The covariance of any two nodes, partial if a third is given."""
    if given:
        return cov(point, a, b) - cov(point, a, given) * cov(point, b, given) / cov(point, given, given)
    return fraction(point.covariance[point.model.node(a)][0, point.model.node(b)])


def squared_correlation(point, a="T1", b="T2"):
    return cov(point, a, b) ** 2 / (cov(point, a, a) * cov(point, b, b))
