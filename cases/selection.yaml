# Comparing, selecting and classifying.
version: 1
cases:
  - {op: Compare, product: [atlas-350, atlas-a2]}
  - {op: Compares, product: atlas-350, dtype: [half, float, int32, uint64]}
  - {op: Compares, product: atlas-a2, dtype: [half, float, int32]}
  - {op: Select, product: [atlas-350, atlas-a2]}
  - {op: IsNan}
  - {op: IsFinite}

  # Mode 0 reuses the first repeat's 64 bits, so the zero byte is never reached.
  - name: select-reuses-its-mask
    op: Select
    dtype: float
    sel_mode: 0
    count: 192
    inputs:
      src0: {cycle: [1]}
      src1: {cycle: [2]}
      sel_mask: {cycle: [0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0]}
    expect: {dst: {cycle: [1]}}

  # Compare needs whole repeats.
  - {name: compare-partial-repeat, op: Compare, dtype: half, cmp_mode: lt, count: 100, expect_error: count-alignment}

  # Select can take its bits from the CmpMask register.
  - name: select-by-set-cmp-mask
    op: Select
    product: [atlas-350, atlas-a2]
    dtype: half
    sel_mode: 0
    count: 256
    program: |
      SetCmpMask(sel_mask);
      Select<T, SELMODE::VSEL_CMPMASK_SPR>(dst, src0, src1, count / 128, {1, 1, 1, 8, 8, 8});
