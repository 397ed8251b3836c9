"""Graphical criteria: LF-HTC, treks and flows."""
