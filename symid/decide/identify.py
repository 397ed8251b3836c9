"""The one loop: cheap exact stages first, and each later stage on what is left."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from time import perf_counter

from symid.algebra import singular
from symid.deadline import NEVER, Deadline
from symid.decide.algebraic import Algebraic
from symid.decide.linear import ZEROS, all_levels
from symid.decide.proofs import Prover
from symid.decide.rank import Rank, rank_test
from symid.decide.report import Derivation, Report
from symid.decide.sampler import Sampler
from symid.decide.targets import Target, parameters_of, resolve_targets
from symid.decide.verdicts import collect_verdicts
from symid.errors import EngineError, OutOfTime, UsageError
from symid.model import Model

ENGINES = ("auto", "embedded", "singular")
Progress = Callable[[str], None]

# The searches for proofs are exponential at worst, so each leaves most of the time to the stages after it.
_PROOF_SHARE = 0.25
# Larger sets of latents wait for the rank test, which says which nodes are worth them.
_QUICK_LATENTS = 2


def identify(
    model: Model,
    targets: str | Iterable[str] | None = None,
    engine: str = "auto",
    timeout: float | None = 60,
    seed: int = 0,
    progress: Progress | None = None,
) -> Report:
    """Decide how many values the covariance matrix leaves for each target, with a formula where it leaves one.

    `targets` are edges, labels, `:=` names or rational functions such as "total(x, y)"; None means every free
    parameter and `:=` name. `engine` says what counts solutions: "embedded", "singular", or "auto" for Singular
    on hard systems if it is on PATH. After `timeout` seconds, what is not settled stays `local`. The rank test
    always runs to its end, because `local` is itself a claim. `progress` receives short messages.

    >>> import symid
    >>> report = symid.identify(symid.parse("z -> x -> y; x <-> y"))
    >>> print(report["x -> y"].status, report.dimension)
    rational 6
    """
    return _identify(model, targets, engine, timeout, seed, progress or (lambda message: None), graphical=True)


def identify_by_fibre(
    model: Model,
    targets: str | Iterable[str] | None = None,
    engine: str = "auto",
    timeout: float | None = 60,
    seed: int = 0,
) -> Report:
    """Like `identify`, but by the Jacobian and Gröbner bases alone: an independent check on the other stages."""
    return _identify(model, targets, engine, timeout, seed, lambda message: None, graphical=False)


def _identify(
    model: Model,
    spellings: str | Iterable[str] | None,
    engine: str,
    timeout: float | None,
    seed: int,
    progress: Progress,
    graphical: bool,
) -> Report:
    started, deadline = perf_counter(), Deadline(timeout)
    _check_arguments(model, engine)
    targets, sampler = resolve_targets(model, spellings), Sampler(model, seed)
    prover = Prover(model, (name for target in targets.values() for name in parameters_of(model, target)), sampler)
    known = prover.known

    def unproved() -> dict[str, Target]:
        return {name: t for name, t in targets.items() if t.coefficient is None or not known.has(t.coefficient)}

    if not all(map(model.graph.is_own, model.paths)) and not model.graph.is_acyclic:
        sampler.first  # noqa: B018 - refuses a loop whose fixed coefficients leave no Sigma
    if graphical:
        prover.half_treks(0, NEVER)
        with suppress(OutOfTime):
            prover.half_treks(_QUICK_LATENTS, deadline.share(_PROOF_SHARE))
        prover.linear_steps(ZEROS, NEVER)
    rank, settled, timed_out = None, {}, False
    if pending := unproved():
        progress(f"testing the rank of the Jacobian for {len(pending)} targets")
        if graphical:
            prover.residuals(every=True)
        rank = rank_test(model, known.registers, pending.values(), sampler)
        prover.give_up(rank.groups)
        if graphical and pending.keys() - rank.moving:
            progress("searching for linear steps")
            with suppress(OutOfTime):
                prover.half_treks(None, deadline.share(_PROOF_SHARE / 2))
            with suppress(OutOfTime):
                prover.linear_steps(all_levels(model.graph), deadline.share(_PROOF_SHARE))
        if finite := {name: target for name, target in unproved().items() if name not in rank.moving}:
            levels = sorted(prover.unproved_levels) if graphical else []
            algebraic = Algebraic(finite, known, rank, levels, engine, sampler, deadline, progress)
            settled = algebraic.settled
            try:
                algebraic.run()
            except OutOfTime:
                timed_out = True
    return Report(
        model,
        collect_verdicts(targets, prover, rank, settled),
        {name: target.function for name, target in targets.items() if target.function},
        Derivation(known.program, tuple(prover.proofs)),
        engine,
        seed,
        timed_out,
        perf_counter() - started,
        partial(_dimension, prover, rank, sampler),
    )


def _check_arguments(model: Model, engine: str) -> None:
    if not isinstance(model, Model):
        raise UsageError(f"expected a Model, from symid.parse(text) or symid.read(path); got {type(model).__name__}")
    if engine not in ENGINES:
        raise UsageError(f"the engine must be one of {', '.join(ENGINES)}; got {engine!r}")
    if engine == "singular" and not singular.available():
        raise EngineError("Singular is not on PATH; install it, or use the engine 'auto' or 'embedded'")


def _dimension(prover: Prover, rank: Rank | None, sampler: Sampler) -> int:
    model = prover.known.model
    if rank is None:
        # Each parameter with a formula is one column less for the rank test.
        prover.wanted = model.graph.uses.keys() - prover.known.registers.keys()
        prover.half_treks(1, NEVER)
        rank = rank_test(model, prover.known.registers, (), sampler)
    return len(model.graph.uses) - len(rank.basis)
