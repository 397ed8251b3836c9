"""Which models the half-trek criteria speak about."""

from symid.errors import ModelError
from symid.model import Model
from symid.model.model import require_model


def obstacle(model: Model) -> str | None:
    """Why LF-HTC does not apply to the model, or None if it does.

    The criterion needs independent latents without parents, and coefficients that vary freely: a fixed or shared
    one can make its linear systems singular. Each latent may have one fixed number other than zero, its variance
    or a loading, because that only sets its scale.

    >>> obstacle(Model.from_edges([("f", "x", 1), ("f", "y"), ("x", "y")], latent=["f"]))
    >>> obstacle(Model.from_edges([("x", "y", "b"), ("y", "z", "b")]))
    "the parameter 'b' is shared by several edges"
    """
    graph = model.graph
    names, uses = graph.names, graph.uses
    for latent in range(graph.n_observed, graph.size):
        if graph.parents[latent]:
            return f"the latent {names[latent]!r} has a parent"
        if graph.siblings[latent]:
            return f"the latent {names[latent]!r} is correlated with another variable"
    for node, errors in enumerate(graph.errors):
        if node not in errors:
            return f"{names[node]!r} has no error variance"
    scaled = set()
    for edge in model.edges:
        if len(edge.coefficient.terms) != 1:
            if edge.coefficient.terms:
                return f"{edge.name!r} is tied to other coefficients"
            if graph.index[edge.source] < graph.n_observed:
                return f"{edge.name!r} is fixed"
            if edge.source in scaled:
                return f"the latent {edge.source!r} has more than one fixed value among its variance and loadings"
            scaled.add(edge.source)
    if len(uses) + len(scaled) != len(model.edges):
        return f"the parameter {uses.most_common(1)[0][0]!r} is shared by several edges"
    return None


def require_half_treks(model: Model) -> None:
    """Raise ModelError if the model has an `obstacle`."""
    require_model(model)
    if reason := obstacle(model):
        raise ModelError(f"the half-trek criteria do not apply, because {reason}; `identify` decides such models")
