# Each shape is tried with ordinary, large, tiny and special values, and more.
op: Softmax
product: atlas-a2
dtype: [half, bfloat16, float]
shape: edges
kernel:
  file: softmax.cpp
  entry: softmax<T>
  blocks: min(8, rows)
  args: [x, y, rows, columns]
  auto_sync: false  # The kernel has all its own barriers, and this checks them.
