# Operators whose last bit no document gives. The golden is the correctly rounded result,
# and a device is judged by the documented bound.
version: 1
product: [atlas-350, atlas-a2]
cases:
  - {op: Div}
  - {op: Sqrt}
  - {op: Rsqrt}
  - {op: Reciprocal}
  - {op: Exp}
  - {op: Ln}

  # Atlas 350 flushes a subnormal result, and Atlas A2 keeps it.
  - {name: exp-subnormal, op: Exp, product: atlas-350, dtype: float, inputs: {src: [-88]}, expect: {dst: [0]}}
  - {name: exp-subnormal, op: Exp, product: atlas-a2, dtype: float, inputs: {src: [-88]}, expect: {dst: [6.054601e-39]}}

  # Rounding float64's logarithm to float gives the neighbour of this result.
  - name: ln-near-a-tie
    op: Ln
    dtype: float
    inputs: {src: [0x1.2f1fd6p+3]}
    expect: {dst: [0x1.1fcbcep+1]}
