"""lavaan syntax, in stages: statements, formulas, the parameter table, and the model."""
