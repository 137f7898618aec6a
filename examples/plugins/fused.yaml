# Needs --plugin fused.py. The program runs on the model; with --exec, a device is judged instead.
op: ScaleAddRelu
count: [1, 100, 128, 1000, 4099]
params: {scale: 0.5}
tensors:
  wideX: {dtype: float}
  wideY: {dtype: float}
program: |
  Cast(wideX, x, RoundMode::CAST_NONE, count);
  Cast(wideY, y, RoundMode::CAST_NONE, count);
  Muls(wideX, wideX, scale, count);
  Add(wideX, wideX, wideY, count);
  Relu(wideX, wideX, count);
  Cast(dst, wideX, RoundMode::CAST_RINT, count);
