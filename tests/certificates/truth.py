"""The true statuses of a small model, from Singular alone: no code of symid's takes part but the model type."""

import subprocess
from functools import cache
from random import Random

PRIME = 2**31 - 1

_SCRIPT = """
LIB "linalg.lib";
ring r = {prime}, (t(1..{count}), z), dp;
option(redSB);
matrix M[{size}][{size}] = {loop};
matrix S[{size}][{size}] = {errors};
matrix E = adjoint(M);
matrix C = transpose(E) * S * E;
poly d = det(M);
map point = r, {point}, 0;
matrix C0 = point(C);
poly d0 = point(d);
ideal fibre = z * d - 1;
ideal planes = {planes};
int i, j;
poly f;
for (i = 1; i <= {observed}; i++) {{
  for (j = 1; j <= i; j++) {{ fibre = fibre, C[i, j] * d0^2 - C0[i, j] * d^2; }}
}}
fibre = std(fibre);
int free = dim(fibre);
print(free);
for (int slice = 1; slice <= 2; slice++) {{
  ideal cut = fibre;
  for (i = 1; i <= free; i++) {{ cut = cut, planes[2 * i + 1 - slice]; }}
  ideal minimal = simplify(finduni(std(cut)), 1);
  for (i = 1; i <= {count}; i++) {{
    f = minimal[i];
    print(string(deg(f)) + " " + string(f == subst(f, t(i), -t(i))) + " " + string(f));
  }}
  kill cut, minimal;
}}
quit;
"""


@cache
def truth(model):
    """The dimension, and each edge's (status, degree).

    Two random slices cut the fibre down to points. A parameter is finite if both give it one minimal polynomial.
    """
    nodes, rng = [*model.observed, *model.latent], Random(1)
    symbols = {name: f"t({i})" for i, name in enumerate(model.parameters, 1)}
    loop = [["1" if a == b else "0" for b in nodes] for a in nodes]
    errors = [["0"] * len(nodes) for _ in nodes]
    for edge in model.edges:
        a, b, coefficient = nodes.index(edge.source), nodes.index(edge.target), edge.coefficient
        assert coefficient.is_fixed or coefficient.parameter
        value = symbols.get(coefficient.parameter, f"({coefficient.constant})")
        if edge.bidirected:
            errors[a][b] = errors[b][a] = value
        else:
            loop[a][b] = f"-{value}"
    # Singular's own generator steps modulo this very prime, which would make its random planes parallel.
    terms = ["1", *symbols.values()]
    planes = [" + ".join(f"{rng.randrange(1, PRIME)} * {term}" for term in terms) for _ in range(2 * len(symbols))]
    script = _SCRIPT.format(
        prime=PRIME,
        planes=", ".join(planes),
        count=len(symbols),
        size=len(nodes),
        observed=len(model.observed),
        loop=", ".join(entry for row in loop for entry in row),
        errors=", ".join(entry for row in errors for entry in row),
        point=", ".join(str(rng.randrange(1, PRIME)) for _ in symbols),
    )
    command = ["Singular", "-q", "--no-rc", "--random=1"]
    free, *lines = subprocess.run(command, input=script, capture_output=True, text=True, timeout=60).stdout.splitlines()
    assert len(lines) == 2 * len(symbols), [free, *lines]
    found = {None: ("rational", 1)}
    for name, first, second in zip(symbols, lines, lines[len(symbols) :]):
        degree, even = map(int, first.split()[:2])
        status = "rational" if degree == 1 else "sign" if degree == 2 and even else "finite"
        found[name] = (status, degree) if first == second else ("unidentifiable", None)
    return len(symbols) - int(free), {edge.name: found[edge.coefficient.parameter] for edge in model.edges}
