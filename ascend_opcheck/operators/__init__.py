"""Per operator: its operands, its kernel, its reference and its tolerance."""
