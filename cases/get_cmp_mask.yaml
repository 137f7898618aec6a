# One repeat of Compare into the CmpMask register, then GetCmpMask. Lane k is bit k % 8 of byte k // 8.
version: 1
op: GetCmpMask
cases:
  # Six modes on half and float. The count is the contiguous mask.
  - name: cmpmask
    product: [atlas-350, atlas-a3, atlas-a2, atlas-inference]

  - name: cmpmask-bitwise-low
    product: [atlas-350, atlas-a2]
    mask: [0xF0F0F0F0AAAAAAAA, 0]
  - name: cmpmask-bitwise-high
    product: [atlas-350, atlas-a2]
    dtype: half
    mask: [0x1, 0x8000FFFF00000001]

  - name: cmpmask-bit-order
    dtype: half
    cmp_mode: eq
    inputs:
      src0: [7, 0, 0, 0, 0, 0, 0, 0, 0, 7, 7, 0]
      src1: {cycle: [7]}
    expect: {dst: [0x01, 0x06, 0]}

  # NE with a NaN is 1 on Atlas 350, but 0 on Atlas A2 and A3.
  - name: cmpmask-ne-nan
    cmp_mode: ne
    inputs: &unordered {src0: [nan, 1, nan, 1, 0], src1: [1, nan, nan, 2, -0.0]}
    expect: {dst: [0b01111]}
  - name: cmpmask-ne-nan
    product: [atlas-a2, atlas-a3]
    cmp_mode: ne
    inputs: *unordered
    expect: {dst: [0b01000]}

  # Only 16 of the destination's 128 bytes are written, and it needs only 16-byte alignment.
  - name: cmpmask-sixteen-bytes
    <<: &one-repeat {dtype: float, cmp_mode: lt, count: 64}
    tensors: {dst: {length: 128, offset: 16}}
    inputs: {dst: {cycle: [0xA5]}}
  - name: cmpmask-small-by-assumption
    <<: *one-repeat
    tensors: {dst: {length: 32}}
    assume: {cmpmask_min_bytes: 16}

  # What the API refuses.
  - {name: cmpmask-small, <<: *one-repeat, tensors: {dst: {length: 32}}, expect_error: buffer-too-small}
  - {name: cmpmask-misaligned, <<: *one-repeat, tensors: {dst: {offset: 8}}, expect_error: misaligned}
  - {name: cmpmask-long-mask, <<: *one-repeat, mask: 65, expect_error: mask-range}
  - {name: cmpmask-high-word, <<: *one-repeat, mask: [1, 1], expect_error: mask-range}
  - {name: cmpmask-integers, dtype: int32, expect_error: unsupported-dtype}
  - name: cmpmask-other-products
    product: [atlas-200i-a2, atlas-inference-vector, atlas-training]
    dtype: half
    expect_error: unsupported-product
