# The queues ask for 256 KiB of a 192 KiB UB.
op: Abs
product: atlas-a2
dtype: float
count: 16384
program: |
  pipe.InitBuffer(inQ, 2, 65536);
  pipe.InitBuffer(outQ, 2, 65536);
  LocalTensor<float> src = inQ.DeQue<float>();
  LocalTensor<float> dst = outQ.AllocTensor<float>();
  Abs(dst, src, count);
