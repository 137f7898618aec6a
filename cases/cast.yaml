# Conversions, and rounding to integral values.
version: 1
cases:
  # Every pair of types in every mode. The counts suit any width: a tail, and over 256 repeats.
  - {op: Cast, count: [1003, 33001], saturation: all}
  - {op: Cast, product: [atlas-a2, atlas-inference], count: 1003}
  - {name: cast-edges, op: Cast, dtype: half, dst_dtype: int32, round_mode: rint}
  - {name: cast-edges, op: Cast, dtype: float, dst_dtype: [int32, half], round_mode: rint}

  - {op: Floor, product: [atlas-350, atlas-a2]}
  - {op: Ceil, product: [atlas-350, atlas-a2]}
  - {op: Round, product: [atlas-350, atlas-a2]}
  - {op: Trunc, product: [atlas-350, atlas-a2]}
  - {op: Rint}

  - name: cast-to-odd
    op: Cast
    dtype: float
    dst_dtype: half
    round_mode: odd
    inputs: {src: [2048, 2049, 2050, 2051, 1e9]}
    expect: {dst: [2048, 2050, 2050, 2050, max]}

  # Going through float64 would make a tie of this, and round it down.
  - name: cast-rounds-once
    op: Cast
    dtype: int64
    dst_dtype: float
    round_mode: rint
    inputs: {src: [0x1000001000000001]}
    expect: {dst: [0x1.000002p+60]}

  - name: cast-clamps
    op: Cast
    dtype: half
    dst_dtype: int8
    round_mode: round
    inputs: {src: [127.5, -200, inf, nan]}
    expect: {dst: [127, -128, 127, 0]}

  # Round sends ties to even, unlike CAST_ROUND.
  - {name: round-ties, op: Round, inputs: {src: [2.5, 3.5, -6.5]}, expect: {dst: [2, 4, -6]}}
