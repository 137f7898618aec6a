"""Runs the independent passes of a vector function's loop as one step."""
