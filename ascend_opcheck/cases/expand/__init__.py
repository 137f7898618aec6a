"""One entry of a case file to its cases: the axes multiplied out, and the tensors sized."""
