"""The definition of each status, put to Singular directly: no Jacobian, slice, gauge or linear step."""

import subprocess
from random import Random

from sympy import GF
from sympy.polys.matrices import DomainMatrix

PRIME = 2**31 - 1


def statuses(model, functions=(), seconds=20):
    """For each edge that is not fixed, then each function of `edge` and `total`: its status, as `finite:K` if finite.

    The unknowns are the parameters and the covariances that involve a latent. None if Singular takes too long.
    """
    field, rng = GF(PRIME), Random(7)
    names, count = [*model.observed, *model.latent], len(model.observed)
    size, symbols = len(names), {name: f"p{i}" for i, name in enumerate(model.parameters)}
    values = {name: field(rng.randrange(PRIME)) for name in symbols}

    def number(x):
        return field(x.numerator) / field(x.denominator)

    def text(c):
        return f"({int(number(c.constant))})" + "".join(f"+({int(number(w))})*{symbols[n]}" for n, w in c.terms)

    matrices = {False: [[field(0)] * size for _ in names], True: [[field(0)] * size for _ in names]}
    lines = []
    for edge in model.edges:
        a, b, c = names.index(edge.source), names.index(edge.target), edge.coefficient
        for i, j in [(a, b), (b, a)] if edge.bidirected else [(a, b)]:
            matrices[edge.bidirected][i][j] = sum((number(w) * values[n] for n, w in c.terms), number(c.constant))
            lines.append(f"{'S' if edge.bidirected else 'A'}[{i + 1},{j + 1}] = {text(c)};")
    paths, errors = (DomainMatrix(matrices[kind], (size, size), field) for kind in (False, True))
    total = (DomainMatrix.eye(size, field).to_dense() - paths).inv()
    sigma = (total.transpose() * errors * total).to_list()
    hidden = [f"c{i}x{j}" for j in range(count, size) for i in range(j + 1)]
    entries = [
        f"c{min(i, j)}x{max(i, j)}" if max(i, j) >= count else str(int(sigma[i][j]))
        for i in range(size)
        for j in range(size)
    ]

    def effect(x, y):
        row, column = names.index(y), names.index(x)
        minor = ",".join(f"B[{i + 1},{j + 1}]" for i in range(size) for j in range(size) if i != row and j != column)
        return f"((-1)^{row + column}*t*det(matrix(ideal({minor}), {size - 1}, {size - 1})))"

    def edge(name):
        return f"({text(model.coefficients[model.resolve(name)])})"

    targets = [text(e.coefficient) for e in model.edges if not e.coefficient.is_fixed]
    targets += [function(edge, effect) for function in functions]
    variables = [*hidden, "t", *symbols.values()]
    questions = "\n".join(
        f"m = simplify(eliminate(I + ideal(z - ({target})), {'*'.join(variables)}), 1)[1];"
        'print(string(deg(m)) + " " + string(subst(m, z, -z) == m));'
        for target in targets
    )
    script = f"""ring r = {PRIME}, ({", ".join(variables)}, z), dp;
        matrix A[{size}][{size}]; matrix S[{size}][{size}]; {" ".join(lines)}
        matrix C[{size}][{size}] = {", ".join(entries)}; matrix B = matrix(freemodule({size})) - A;
        ideal I = std(ideal(transpose(B) * C * B - S) + ideal(t * det(B) - 1)); poly m;
        {questions} quit;"""
    try:
        output = subprocess.run(
            ["Singular", "-q"], input=script, capture_output=True, text=True, timeout=seconds
        ).stdout
    except subprocess.TimeoutExpired:
        return None
    answers = [tuple(map(int, line.split())) for line in output.splitlines()]
    assert len(answers) == len(targets)
    words = {(-1, 1): "unidentifiable", (1, 0): "rational", (1, 1): "rational", (2, 1): "sign"}
    return [words.get(answer, f"finite:{answer[0]}") for answer in answers]
