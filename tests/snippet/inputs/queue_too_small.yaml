# Out of bounds: 4096 bytes are written to a 32-byte queue buffer.
op: Abs
product: atlas-a2
dtype: float
count: 1024
program: |
  pipe.InitBuffer(outQ, 1, 32);
  LocalTensor<float> dst = outQ.AllocTensor<float>();
  Abs(dst, src, count);
