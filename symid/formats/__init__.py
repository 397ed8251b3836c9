"""Readers and writers: models, expressions and data."""
