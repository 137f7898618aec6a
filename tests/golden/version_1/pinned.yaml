# Every release must accept the goldens beside this file. Never edit it, or write them again.
version: 1
dtype: half
cases:
  - name: inf
    op: IsInf
    dst_dtype: bool
    count: 3
    length: 5
    inputs: {src: [nan, inf, -inf, inf, 0.1]}
  - name: where
    op: Where
    inputs: {condition: [true, false], src0: [-0.0, 2], src1: [7, snan]}
  - name: mask
    op: GetCmpMask
    dtype: float
    cmp_mode: lt
    count: 10
    inputs: {src0: {start: 0}, src1: {start: 6, step: -1}}
  - name: floor
    op: Truncate
    round_mode: floor
    count: 3
    length: 4
    inputs: {src: [-1.5, -0.0, nan, 0], dst: [9, 9, 9, 9]}
    files: {src: input/x.bin, dst: output/y.bin}
    extra_files: {input/tiling.bin: {dtype: uint32, values: [count, 64]}}
  - name: two
    count: 16
    inputs: {x: {start: 0}}
    tensors: {x: {length: 16}, a: {length: 16}, b: {length: 16}}
    tolerance: {rtol: 0.001, atol: 0.00001}
    program: |
      Adds(a, x, (half)1, 16);
      Muls(b, x, (half)2, 16);
