"""Singular as a subprocess. Scripts are made of numbers and generated names only, never of users' text."""

import math
import shutil
import subprocess
from collections.abc import Sequence

from symid.algebra.fields import Modular
from symid.algebra.groebner.f4 import Basis, Polynomial
from symid.algebra.groebner.monomials import Monomials
from symid.deadline import Deadline
from symid.errors import EngineError, OutOfTime

PRIME_BITS = 31
"""Singular's prime fields end at 2^31 - 1."""

_OPTIONS = ("--quiet", "--no-rc", "--no-tty", "--no-shell", "--no-stdlib", "--no-warn", "--cntrlc=q")
_END = "symid-done"
_LONGEST_WAIT = 1_000_000


def available() -> bool:
    return shutil.which("Singular") is not None


def run(script: str, deadline: Deadline) -> str:
    """What the script prints. The process is killed and reaped on a timeout or any other exception."""
    deadline.check()
    seconds = min(deadline.remaining, _LONGEST_WAIT)
    # Singular's own alarm ends it even if this process is killed outright.
    text = f'system("alarm", {math.ceil(seconds) + 1});\n{script}\nprint("{_END}");\nquit;\n'
    try:
        done = subprocess.run(["Singular", *_OPTIONS], input=text, capture_output=True, text=True, timeout=seconds)
    except subprocess.TimeoutExpired:
        raise OutOfTime("Singular did not finish in the time given") from None
    except OSError as error:
        raise EngineError(f"Singular could not be started: {error}") from None
    # Singular reports an error on a line that starts with '?', carries on, and exits with 0.
    errors = [line.strip() for line in done.stdout.splitlines() if line.lstrip().startswith("?")]
    if errors or done.returncode or _END not in done.stdout:
        raise EngineError(f"Singular failed: {(errors or [done.stderr.strip() or 'no output'])[0][:200]}")
    return done.stdout[: done.stdout.rindex(_END)]


def groebner_basis(field: Modular, ring: Monomials, generators: Sequence[Polynomial], deadline: Deadline) -> Basis:
    """The reduced basis, in the same order that `Basis` uses."""

    def term(monomial: int, value: object) -> str:
        return "*".join([str(value), *(f"v{i}^{e}" for i, e in enumerate(ring.exponents(monomial)) if e)])

    def polynomial(line: str) -> Polynomial:
        terms = {}
        for text in line.replace("-", "+-").lstrip("+").split("+"):
            value, monomial = -1 if text[0] == "-" else 1, 0
            for factor in text.lstrip("-").split("*"):
                if factor[0] == "v":
                    index, _, exponent = factor[1:].partition("^")
                    monomial += ring.variables[int(index)] * int(exponent or 1)
                else:
                    value *= int(factor)
            terms[monomial] = field.number(value)
        return Polynomial.of(terms)

    ideal = ",\n".join("+".join(map(term, p.monomials, p.coefficients)) for p in generators)
    script = f"""ring r = {field.prime}, ({", ".join(f"v{i}" for i in range(ring.count))}), dp;
        short = 0; option(redSB); option(redTail);
        ideal i = {ideal};
        ideal g = simplify(std(i), 3);
        for (int k = 1; k <= ncols(g); k++) {{ print(string(g[k])); }}"""
    basis = Basis(field, ring)
    basis.elements = [polynomial(line) for line in run(script, deadline).split()]
    return basis
