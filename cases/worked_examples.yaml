# The worked result of each of the five vendor pages. docs/operators.md explains the misprints.
version: 1
cases:
  # 512 of 1,024 elements are computed; the page prints the first eight.
  - name: isinf-page
    op: IsInf
    dtype: half
    dst_dtype: bool
    count: 512
    length: 1024
    inputs:
      src: {cycle: [1, inf, 3, 4, inf, 6, -inf, 8]}
      dst: {cycle: [true]}
    expect:
      dst: [false, true, false, false, true, false, true, false]

  - name: where-page
    op: Where
    dtype: half
    count: 512
    inputs:
      src0: {start: 1}
      src1: {start: -1, step: -1}
      condition: {cycle: [0, 1]}
    expect:
      dst: [-1, 2, -3, 4, -5, 6]

  # The page shows the CAST_FLOOR loop and prints no numbers.
  - name: truncate-page
    op: Truncate
    dtype: float
    round_mode: floor
    inputs:
      src: [-37.06, 64.17, -33.45, 0.99, -0.01, 5]
    expect:
      dst: [-38, 64, -34, 0, -1, 5]

  # The page prints eight times 256, which no byte can hold.
  - name: getcmpmask-page
    op: GetCmpMask
    dtype: float
    cmp_mode: lt
    count: 64
    inputs:
      src0: {start: 1}
      src1: {start: 2}
    expect:
      dst: [255, 255, 255, 255, 255, 255, 255, 255, 0, 0, 0, 0, 0, 0, 0, 0]

  # The mask page gives two recipes and prints no numbers.
  - name: normal-mode-page
    dtype: half
    tensors: {x: {length: 256}, y: {length: 256}}
    inputs: {x: {start: 1}, y: {cycle: [0]}}
    program: |
      SetMaskNorm();
      SetVectorMask<T, MaskMode::NORMAL>(3);
      Add<T, false>(y, x, x, MASK_PLACEHOLDER, 2, {1, 1, 1, 8, 8, 8});
      ResetMask();
    expect:
      y: [2, 4, 6, 0, 0]

  - name: counter-mode-page
    op: Add
    dtype: half
    count: 130
    inputs: {src0: {start: 1}, src1: {cycle: [1]}}
    program: |
      SetMaskCount();
      SetVectorMask<T, MaskMode::COUNTER>(count);
      Add<T, false>(dst, src0, src1, MASK_PLACEHOLDER, 1, {1, 1, 1, 8, 8, 8});
      SetMaskNorm();
      ResetMask();
    expect:
      dst: {start: 2}
