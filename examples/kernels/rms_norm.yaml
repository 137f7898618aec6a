# Each shape is tried with ordinary, large, tiny and special values.
op: RmsNorm
product: atlas-a2
dtype: [half, bfloat16, float]
shape: edges
kernel:
  file: rms_norm.cpp
  entry: rms_norm<T>
  blocks: min(8, rows)
  args:
    - x
    - gamma
    - y
    - rstd
    - struct: RmsNormTiling
      fields: {rows: rows, columns: columns, eps: eps}
  auto_sync: false  # The kernel has all its own barriers, and this checks them.
