"""The model's matrices straight from the definition, in SymPy. This shares no code with `Point`."""

import sympy


def matrices(model, values):
    """The path matrix A and the error covariance S, with the observed variables first."""
    names = [*model.observed, *model.latent]
    paths, errors = sympy.zeros(len(names)), sympy.zeros(len(names))
    for edge in model.edges:
        a, b = names.index(edge.source), names.index(edge.target)
        value = edge.coefficient.constant + sum(weight * values[name] for name, weight in edge.coefficient.terms)
        if edge.bidirected:
            errors[a, b] = errors[b, a] = value
        else:
            paths[a, b] = value
    return paths, errors


def covariance(paths, errors):
    """Of all variables."""
    total = (sympy.eye(paths.rows) - paths).inv()
    return total.T * errors * total
