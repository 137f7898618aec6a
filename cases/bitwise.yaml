# Logic and shifts, in every type of two products, at every edge.
version: 1
product: [atlas-350, atlas-a2]
cases:
  - {op: And}
  - {op: Or}
  - {op: Not}
  - {op: ShiftLeft}
  - {op: ShiftRight}

  - name: shiftleft-keeps-the-sign
    op: ShiftLeft
    dtype: int16
    inputs: {src: {bits: [0xAAAA, 0x4001]}, scalar: 1}
    expect: {dst: {bits: [0xD554, 0x0002]}}

  - name: shiftright-is-arithmetic
    op: ShiftRight
    dtype: int32
    inputs: {src: [-7, 7, min], scalar: 1}
    expect: {dst: [-4, 3, -1073741824]}
