# IsInf: true where the source is +inf or -inf. Atlas 350 only.
version: 1
op: IsInf
cases:
  # The four type pairs, at the counts around a block, a repeat and a full buffer.
  - name: isinf

  - name: isinf-by-hand
    dst_dtype: bool
    inputs:
      src: [inf, -inf, max, min, nan, -nan, snan, 0, -0.0, min_subnormal]
    expect:
      dst: [true, true, false, false, false, false, false, false, false, false]

  - name: isinf-every-half
    dtype: half
    inputs: {src: exhaustive}

  # What the output held past the count must survive.
  - name: isinf-below-length
    count: [1, 100, 512]
    length: 1024
    inputs:
      dst: {cycle: [1]}

  - name: isinf-queue-positions
    count: 200
    tensors:
      src: {position: VECIN}
      dst: {position: VECOUT}

  # What the API refuses.
  - name: isinf-other-products
    product: [atlas-a3, atlas-a2, atlas-200i-a2, atlas-inference, atlas-inference-vector, atlas-training]
    dtype: half
    expect_error: unsupported-product
  - {name: isinf-other-types, dtype: [bfloat16, int32], expect_error: unsupported-dtype}
  - {name: isinf-mixed-floats, dtype: half, dst_dtype: float, expect_error: unsupported-dtype}
  - name: isinf-in-place
    count: 64
    tensors: {src: {offset: 0}, dst: {offset: 0}}
    expect_error: overlap
  - {name: isinf-misaligned, count: 64, tensors: {src: {offset: 16}}, expect_error: misaligned}
  - {name: isinf-global-memory, count: 64, tensors: {dst: {position: GM}}, expect_error: bad-position}
  - {name: isinf-short-output, count: 64, tensors: {dst: {length: 32}}, expect_error: out-of-bounds}
