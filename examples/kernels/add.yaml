# With no `count`, the cases have the counts around a block, a repeat and a full buffer.
op: Add
product: atlas-a2
dtype: [half, float]
kernel:
  file: add.cpp
  entry: add_tiles<T>
  blocks: min(8, ceil_div(count, 2048))
  args: [src0, src1, dst, count]
