"""Engines compute one tile of pairs. Everything else is written once, above them."""
