# The model against the reference on all 2^32 float patterns. It takes some minutes.
dtype: float
inputs: {src: exhaustive}
cases:
  - op: IsInf
  - op: Truncate
