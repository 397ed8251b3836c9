"""Limits on input, above what users bring. Past them symid refuses at once; docs/formats.md lists them."""

MAX_NODES = 5_000
MAX_EDGES = 250_000
MAX_TEXT_CHARACTERS = 20_000_000
MAX_TOKENS = 3_000_000
MAX_NESTING = 64
MAX_EXPONENT = 64
MAX_NUMBER_DIGITS = 400
MAX_JACOBIAN_COLUMNS = 12_000
