"""Small sets of parameters that can move by themselves: circuits of the Jacobian's column matroid."""

from collections.abc import Sequence
from random import Random

from symid.algebra.fields import echelon
from symid.algebra.jacobian import Kernel

_BASES = 40
_EFFORT = 400_000


def small_circuits(kernel: Kernel, parameters: Sequence[str], rng: Random) -> list[tuple[str, ...]]:
    """Circuits that cover one group of the kernel, the smallest first.

    Every row of a reduced basis of the kernel is a circuit. Finding the smallest of all is NP-hard, so this takes
    the smallest that some random bases show.
    """
    field, order = kernel.point.field, list(parameters)
    directions = [kernel.directions[name] for name in parameters if name in kernel.directions]
    if len(directions) == 1:
        return [tuple(parameters)]
    zero, found = field.number(0), set[frozenset[str]]()
    for _ in range(min(_BASES, 1 + _EFFORT // (len(directions) * len(order)))):
        rng.shuffle(order)
        reduced, _ = echelon(field.matrix([[direction.get(name, zero) for name in order] for direction in directions]))
        found.update(frozenset(name for name, entry in zip(order, row) if entry) for row in reduced.tolist())
    position = {name: at for at, name in enumerate(parameters)}
    chosen, covered = [], set[int]()
    for circuit in sorted((sorted(map(position.__getitem__, c)) for c in found), key=lambda c: (len(c), c)):
        if not covered.issuperset(circuit):
            covered.update(circuit)
            chosen.append(tuple(parameters[at] for at in circuit))
    return chosen
