op: Add
product: [atlas-a2, atlas-350]
dtype: [half, float]
kernel:
  file: mask_modes.cpp
  entry: add_with_mask<T>
  blocks: min(8, ceil_div(count, 2048))
cases:
  - name: normal-mode
    kernel: {args: [src0, src1, dst, count, false]}
  - name: counter-mode
    kernel: {args: [src0, src1, dst, count, true]}
