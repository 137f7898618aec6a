# Three types and six modes. The kernel gets `round_mode` as its value in the enumeration RoundMode.
op: Truncate
product: atlas-350
kernel:
  file: truncate.cpp
  entry: truncate_tiles<T>
  blocks: min(8, ceil_div(count, 2048))
  args: [src, dst, count, round_mode]
