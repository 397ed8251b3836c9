"""phi_G, fields, formulas and Gröbner bases. Nothing here searches a graph."""
