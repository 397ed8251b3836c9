import inspect

import pytest

import symid

PUBLIC = [getattr(module, name) for module in (symid, symid.tetrads) for name in module.__all__]
TAKE_A_MODEL = [f for f in PUBLIC if inspect.isfunction(f) and next(iter(inspect.signature(f).parameters)) == "model"]


@pytest.mark.parametrize("function", TAKE_A_MODEL, ids=lambda function: function.__name__)
def test_text_in_place_of_a_model_is_named(function):
    required = [p for p in inspect.signature(function).parameters.values() if p.default is p.empty]
    with pytest.raises(symid.UsageError, match="must be a Model"):
        function("x -> y", *["x" for p in required[1:] if p.kind is p.POSITIONAL_OR_KEYWORD])
