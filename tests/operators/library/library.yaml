# Pins the bytes of the library's default inputs, goldens and tolerances, in golden/ beside it.
# It is not in cases/, because with nothing to test its cases are unchecked.
version: 1
shape: [6, 74]
cases:
  - {op: Gelu}
  - {op: Gelu, name: gelu-tanh, params: {approximate: tanh}}
  - {op: Silu}
  - {op: Sigmoid}
  - {op: Tanh}
  - {op: Erf}
  - {op: Sin}
  - {op: Cos}
  - {op: Sinh}
  - {op: Cosh}
  - {op: Atan}
  - {op: Softplus}
  - {op: LeakyRelu}
  - {op: Elu}
  - {op: Sign}
  - {op: Clamp, params: {min: -1, max: 0.3}}
  - {op: Softmax}
  - {op: LogSoftmax}
  - {op: RmsNorm}
  - {op: LayerNorm}
  - {op: SwiGlu}
  - {op: ReduceSum}
  - {op: ReduceMean}
  - {op: ReduceMax}
  - {op: ReduceMin}
  - {op: ArgMax}
  - {op: CumSum}
  - {op: Transpose}
  - {op: DynamicQuant}
  - {op: Softmax, name: softmax-middle, dtype: float, shape: [3, 37, 5], params: {dim: 1}}
  - {op: ReduceSum, name: reducesum-long, dtype: float, shape: [3, 70001]}
  - {op: Sin, name: sin-any, dtype: float, shape: [4096], inputs: {x: random_bits}}
