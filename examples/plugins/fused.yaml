# Needs --plugin fused.py. The program runs on the model; with --exec, a device is judged instead.
op: ScaleAddRelu
count: [1, 100, 128, 1000, 4099, 32771]
params: {scale: 0.5}
tensors:
  wideX: {dtype: float, length: 2048}
  wideY: {dtype: float, length: 2048}
program: |
  for (uint32_t done = 0; done < count; done += 2048) {
      uint32_t n = count - done < 2048 ? count - done : 2048;
      Cast(wideX, x[done], RoundMode::CAST_NONE, n);
      Cast(wideY, y[done], RoundMode::CAST_NONE, n);
      Muls(wideX, wideX, scale, n);
      Add(wideX, wideX, wideY, n);
      Relu(wideX, wideX, n);
      Cast(dst[done], wideX, RoundMode::CAST_RINT, n);
  }
