"""symid explain"""

from typing import Annotated

import typer

from symid.cli.common import (
    Engine,
    EngineOption,
    JsonOption,
    SeedOption,
    TimeoutOption,
    emit,
    emit_json,
    progress,
    reads_model,
)
from symid.explain.explain import explain
from symid.model import Model

_Targets = Annotated[
    list[str] | None,
    typer.Option("--target", metavar="NAME", help="Explain and repair only this edge, label or function; repeatable."),
]


@reads_model
def command(
    model: Model,
    targets: _Targets = None,
    as_json: JsonOption = False,
    engine: EngineOption = Engine.AUTO,
    timeout: TimeoutOption = 60,
    seed: SeedOption = 0,
) -> None:
    """Say why parameters are not identified, with a witness, repairs and the true degrees of freedom."""
    with progress() as say:
        explanation = explain(model, targets or None, engine.value, timeout, seed, say)
    if as_json:
        emit_json(explanation.to_json())
    else:
        emit(explanation)
