# Each case must fail.
product: atlas-a2
cases:
  - name: cast-shifted-overlap   # the vendor's first-n check rejects this layout
    op: Cast
    dtype: float
    dst_dtype: half
    round_mode: rint
    count: 512
    program: |
      LocalTensor<float> all = buf.Get<float>(1024);
      Muls(all[128], src, 1.0f, count);
      Cast(all.ReinterpretCast<half>(), all[128], RoundMode::CAST_RINT, count);
      Muls(dst, all.ReinterpretCast<half>(), (half)1, count);
  - name: one-word-mask          # the device code reads m[1] too
    op: Abs
    dtype: half
    count: 64
    program: |
      uint64_t m[1] = {UINT64_MAX};
      Abs(dst, src, m, 1, {1, 1, 8, 8});
  - name: float-only-config-on-half
    op: Div
    product: atlas-350
    dtype: half
    count: 64
    program: |
      static constexpr DivConfig c = {DivAlgo::PRECISION_0ULP_FTZ_TRUE};
      Div<T, c>(dst, src0, src1, count);
