# Correctly rounded arithmetic, in every type of two products, at every edge.
version: 1
product: [atlas-350, atlas-a2]
cases:
  - {op: Add, saturation: all}
  - {op: Sub}
  - {op: Mul, saturation: all}
  - {op: Max}
  - {op: Min}
  - {op: Adds}
  - {op: Muls}
  - {op: Maxs}
  - {op: Mins}
  - {op: Abs}
  - {op: Relu}
  - {op: Duplicate}

  - name: max-nan-and-zeros
    op: Max
    dtype: [half, float]
    inputs: {src0: [nan, 1, -0.0, 0], src1: [1, nan, 0, -0.0]}
    expect: {dst: [nan, nan, 0, 0]}

  - name: add-wraps
    op: Add
    dtype: int16
    inputs: {src0: [max, min], src1: [1, -1]}
    expect: {dst: [min, max]}

  - name: add-saturates
    op: Add
    dtype: half
    saturation: true
    inputs: {src0: [max, -inf, nan], src1: [max, 1, 1]}
    expect: {dst: [max, min, 0]}
