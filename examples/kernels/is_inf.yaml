# half and float, to their own type and to bool, at every edge count.
op: IsInf
product: atlas-350
kernel:
  file: is_inf.cpp
  entry: is_inf<T, U>
  blocks: min(8, ceil_div(count, 2048))
  args: [src, dst, count]
