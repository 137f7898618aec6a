# Where: src0 where the condition holds, else src1. Atlas 350 only.
version: 1
op: Where
cases:
  # All twelve types, with a tensor or a scalar on either side.
  - name: where

  # Values move as bits: a payload, a signalling NaN and -0 all survive.
  - name: where-moves-bits
    dtype: half
    tolerance: {nan_payload: true}
    inputs:
      src0: {bits: [0x7E01, 0x7C01, 0x8000, 0x7C00]}
      src1: {bits: [0x3C00, 0x3C00, 0x3C00, 0xFE55]}
      condition: [true, true, true, false]
    expect:
      dst: {bits: [0x7E01, 0x7C01, 0x8000, 0xFE55]}

  - name: where-beyond-float64
    dtype: uint64
    inputs:
      src0: {scalar: 18446744073709551615}
      src1: [9007199254740993, 7]
      condition: [false, true]
    expect:
      dst: [9007199254740993, max]

  - name: where-any-non-zero-byte
    dtype: int8
    inputs:
      src0: {scalar: 1}
      src1: {scalar: -1}
      condition: {bits: [0, 1, 2, 0x80, 0xFF]}
    expect:
      dst: [-1, 1, 1, 1, 1]

  # What the output held past the count must survive.
  - name: where-below-length
    sources: tensor-tensor
    count: 100
    length: 512
    inputs:
      dst: {cycle: [1]}

  # What the API refuses.
  - name: where-other-products
    product: [atlas-a3, atlas-a2, atlas-200i-a2, atlas-inference, atlas-inference-vector, atlas-training]
    dtype: half
    expect_error: unsupported-product
  - {name: where-double, dtype: double, expect_error: unsupported-dtype}
  - name: where-byte-condition
    dtype: half
    tensors: {condition: {dtype: uint8}}
    expect_error: unsupported-dtype
  - &misplaced
    name: where-in-place
    dtype: float
    sources: tensor-tensor
    count: 64
    tensors: {src1: {offset: 0}, dst: {offset: 0}}
    expect_error: overlap
  - <<: *misplaced
    name: where-misaligned
    tensors: {condition: {offset: 8}}
    expect_error: misaligned
  - <<: *misplaced
    name: where-cube-memory
    tensors: {src0: {position: A1}}
    expect_error: bad-position
