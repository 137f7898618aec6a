op: Relu
product: atlas-a2
dtype: half
count: 256
kernel:
  file: relu.cpp
  args: [src, dst, count]
