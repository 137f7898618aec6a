# The host program passes all of these, and fails at least one with any --bug.
dtype: [half, bfloat16, float]
count: [100, 5001]
cases:
  - {op: IsInf, dtype: [half, float]}
  - {op: Where, count: 1000}
  - {op: Truncate, round_mode: [rint, floor, ceil, round, trunc], count: 1000}
  - {op: Add}
  - {op: Sub}
  - {op: Mul}
  - {op: Max}
  - {op: Compare, product: [atlas-350, atlas-a2], dtype: [half, float], count: 1024}

  - name: saturating
    op: Add
    dtype: half
    saturation: true

  # Elements past the count must keep what they held.
  - name: guarded
    op: Add
    count: 100
    length: 128
    inputs: {dst: {scalar: 7}}

  # 257 repeats for each of two cores.
  - name: long
    op: Add
    dtype: half
    count: 65792
