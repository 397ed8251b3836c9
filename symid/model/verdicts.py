"""The words in which symid answers; docs/statuses.md defines them."""

from enum import StrEnum


class Status(StrEnum):
    """How many values the covariance matrix leaves, for almost all parameter values."""

    RATIONAL = "rational"
    SIGN = "sign"
    FINITE = "finite"
    LOCAL = "local"
    UNIDENTIFIABLE = "unidentifiable"


class Evidence(StrEnum):
    """What a verdict rests on, strongest first."""

    PROVED = "proved"
    PROBABLE = "probable"
    SAMPLED = "sampled"


class Method(StrEnum):
    """The stage that settled a verdict, cheapest first."""

    FIXED = "fixed"
    LFHTC = "lfhtc"
    JACOBIAN = "jacobian"
    LINEAR = "linear"
    TEMPLATE = "template"
    FIBRE = "fibre"
