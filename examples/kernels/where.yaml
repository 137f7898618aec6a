# One type of each width. The file has two kernels, so each case names its own.
op: Where
product: atlas-350
dtype: [int8, half, float, int64]
kernel:
  file: where.cpp
  blocks: min(8, ceil_div(count, 2048))
  args: [src0, src1, condition, dst, count]
cases:
  - name: where-tensors
    sources: tensor-tensor
    kernel: {entry: where_tensors<T>}
  - name: where-scalar
    sources: tensor-scalar
    kernel: {entry: where_scalar<T>}
