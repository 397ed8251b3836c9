"""Decide which parameters of a linear structural equation model the covariance matrix determines."""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any

__version__ = "0.1.0"

# Each name is imported on first use, so that a command pays only for the libraries that it needs.
_HOMES = {
    "CertificateError": "errors",
    "ClaimError": "errors",
    "DataError": "errors",
    "EngineError": "errors",
    "ModelError": "errors",
    "OutOfTime": "errors",
    "ParseError": "errors",
    "SymidError": "errors",
    "TooLarge": "errors",
    "UnknownName": "errors",
    "UsageError": "errors",
    "Model": "model",
    "parse": "formats.reader",
    "read": "formats.reader",
    "Formula": "algebra.formula",
    "Parametrization": "algebra.parametrization",
    "parametrize": "algebra.parametrization",
    "Picture": "display.picture",
    "draw": "display.picture",
    "Evidence": "model.verdicts",
    "Method": "model.verdicts",
    "Status": "model.verdicts",
    "Report": "decide.report",
    "Verdict": "decide.report",
    "identify": "decide.identify",
    "Explanation": "explain.result",
    "explain": "explain.explain",
    "check": "certificates.checker",
    "check_proofs": "verify.proofs",
    "verify": "verify.verify",
    "lfhtc": "criteria.result",
    "check_triple": "criteria.triples",
    "latent_projection": "criteria.projection",
    "global_identifiability": "criteria.injectivity",
    "crosscheck": "crosscheck.compare",
    "census": "census.run",
    "read_census": "census.results",
    "Estimate": "estimate.result",
    "Estimates": "estimate.result",
    "estimate": "estimate.run",
}
_SUBMODULES = ("strategies", "tetrads")

__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _SUBMODULES:
        return import_module(f"symid.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'symid' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"symid.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, *_SUBMODULES]


class _Package(ModuleType):
    def __setattr__(self, name: str, value: object) -> None:
        """Importing a folder such as `census` must not hide the function of the same name."""
        if not (name in _HOMES and isinstance(value, ModuleType)):
            super().__setattr__(name, value)


sys.modules[__name__].__class__ = _Package
