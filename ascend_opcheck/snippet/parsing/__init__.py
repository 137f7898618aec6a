"""A snippet's text to a syntax tree."""
