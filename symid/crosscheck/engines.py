"""Elimination over Q, in Singular or in SymPy.

Both return the part of a reduced Gröbner basis that is free of the first `count` variables. The order has three
blocks, each by degree and then reverse lexicographic: those variables, the next one, and the rest.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from symid.algebra import singular
from symid.deadline import Deadline

Terms = dict[tuple[int, ...], int]
"""A polynomial over the integers, by exponents."""

_TERM = re.compile(r"([+-]?)(\d*)([^+-]*)")
_POWER = re.compile(r"v(\d+)(?:\^(\d+))?")


def eliminate_in_singular(generators: Sequence[Terms], count: int, size: int, deadline: Deadline) -> list[Terms]:
    def written(terms: Terms) -> str:
        return "".join(f"{c:+}" + "".join(f"*v{i}^{e}" for i, e in enumerate(es) if e) for es, c in terms.items())

    def read(line: str) -> Terms:
        terms = {}
        for sign, number, monomial in _TERM.findall(line)[:-1]:
            powers = {int(i): int(e or 1) for i, e in _POWER.findall(monomial)}
            terms[tuple(powers.get(i, 0) for i in range(size))] = int(sign + (number or "1"))
        return terms

    blocks = ", ".join(f"dp({length})" for length in (count, 1, size - count - 1) if length)
    is_kept = f"g[k] < v{count - 1}" if count else "1"
    script = f"""ring r = 0, ({", ".join(f"v{i}" for i in range(size))}), ({blocks});
        short = 0; option(redSB); option(redTail);
        ideal i = {", ".join(written(terms).lstrip("+") for terms in generators)};
        ideal g = simplify(std(i), 2);
        for (int k = 1; k <= size(g); k++) {{ if ({is_kept}) {{ print(string(cleardenom(g[k]))); }} }}"""
    return [read(line) for line in singular.run(script, deadline).split()]


def eliminate_in_sympy(generators: Sequence[Terms], count: int, size: int, deadline: Deadline) -> list[Terms]:
    from sympy import QQ
    from sympy.polys.groebnertools import groebner
    from sympy.polys.orderings import MonomialOrder, grevlex
    from sympy.polys.rings import PolyRing

    @lru_cache(maxsize=100_000)
    def key(monomial: tuple[int, ...]) -> Any:
        return grevlex(monomial[:count]), monomial[count], grevlex(monomial[count + 1 :])

    class Order(MonomialOrder):
        """SymPy asks for the order in its innermost loops, which makes this the place to stop it."""

        is_global = True

        def __call__(self, monomial: tuple[int, ...]) -> Any:
            deadline.check()
            return key(monomial)

    ring = PolyRing([f"v{i}" for i in range(size)], QQ, Order())
    basis = groebner([ring.from_dict(terms) for terms in generators], ring, method="buchberger")
    return [{es: int(c) for es, c in p.clear_denoms()[1].items()} for p in basis if not any(p.LM[:count])]
