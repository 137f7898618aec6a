"""Judging actual values against expected ones, a chunk at a time."""
