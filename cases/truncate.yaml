# Reg::Truncate in its load, mask and store loop: a float rounded to an integral value.
# Atlas 350 only.
version: 1
op: Truncate
cases:
  # Three types and six modes, at the counts around a block, a repeat and a full buffer.
  - name: truncate
    saturation: all

  - name: truncate-every-pattern
    dtype: [half, bfloat16]
    saturation: all
    inputs: {src: exhaustive}

  - name: truncate-ties-to-even
    round_mode: [none, rint]
    inputs: &ties {src: [0.5, 1.5, 2.5, -1.5, -2.5, -0.25]}
    expect: {dst: [0, 2, 2, -2, -2, -0.0]}
  - {name: truncate-ties-away, round_mode: round, inputs: *ties, expect: {dst: [1, 2, 3, -2, -3, -0.0]}}
  - {name: truncate-down, round_mode: floor, inputs: *ties, expect: {dst: [0, 1, 2, -2, -3, -1]}}
  - {name: truncate-up, round_mode: ceil, inputs: *ties, expect: {dst: [1, 2, 3, -1, -2, -0.0]}}
  - {name: truncate-inward, round_mode: trunc, inputs: *ties, expect: {dst: [0, 1, 2, -1, -2, -0.0]}}

  - name: truncate-non-finite
    round_mode: rint
    inputs: &non-finite {src: [inf, -inf, nan, max]}
    expect: {dst: [inf, -inf, nan, max]}
  - name: truncate-non-finite
    round_mode: rint
    saturation: true
    inputs: *non-finite
    expect: {dst: [max, min, 0, max]}

  # The store's mask keeps the zeroed lanes of the last register out of memory.
  - name: truncate-below-length
    round_mode: floor
    count: 100
    length: 256
    inputs:
      dst: {cycle: [1]}

  # What the API refuses.
  - name: truncate-other-products
    product: [atlas-a3, atlas-a2, atlas-200i-a2, atlas-inference, atlas-inference-vector, atlas-training]
    dtype: half
    expect_error: unsupported-product
  - {name: truncate-integers, dtype: int32, expect_error: unsupported-dtype}
  - {name: truncate-to-odd, dtype: float, round_mode: odd, expect_error: unsupported-mode}
  - {name: truncate-float, dtype: float, saturation: true, expect_error: unsupported-mode}
  - name: truncate-merging
    dtype: half
    round_mode: floor
    count: 128
    program: |
      Reg::RegTensor<T> value;
      Reg::MaskReg all = Reg::CreateMask<T>();
      Reg::LoadAlign(value, src);
      Reg::Truncate<T, round_mode, Reg::MaskMergeMode::MERGING>(value, value, all);
    expect_error: unsupported-mode
