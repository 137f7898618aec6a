"""Operators that users define, each by one NumPy function."""
