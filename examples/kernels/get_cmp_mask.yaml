# Two types and six modes. The kernel gets `cmp_mode` as its value in the enumeration CMPMODE.
op: GetCmpMask
product: [atlas-a2, atlas-350]
kernel:
  file: get_cmp_mask.cpp
  entry: get_cmp_mask<T>
  args: [src0, src1, dst, count, cmp_mode]
