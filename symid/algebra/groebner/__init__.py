"""Gröbner bases modulo a prime: F4 on FLINT, whose trace becomes a formula, and Singular."""
