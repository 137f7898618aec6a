"""Formats as records, rounding and ULP distance. Elements travel as unsigned bit patterns."""
