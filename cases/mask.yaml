# Normal and counter mode, and the state that each form of call leaves behind.
version: 1
product: [atlas-350, atlas-a2]
dtype: half
cases:
  # Three ways to add `count` elements, each judged against Add's reference at every edge.
  - name: mask-first-n
    op: Add
    dtype: [half, float]
    program: Add(dst, src0, src1, count);

  - name: mask-normal-with-tail
    op: Add
    dtype: [half, float]
    program: |
      constexpr uint32_t lanes = 256 / sizeof(T);
      BinaryRepeatParams dense;
      uint32_t done = 0;
      while (count - done >= lanes) {
          uint32_t whole = (count - done) / lanes;
          uint8_t repeats = whole > 255 ? 255 : whole;
          Add(dst[done], src0[done], src1[done], lanes, repeats, dense);
          done += repeats * lanes;
      }
      if (done < count) {
          Add(dst[done], src0[done], src1[done], count - done, 1, dense);
      }

  - name: mask-counter
    op: Add
    dtype: [half, float]
    inputs: {dst: {cycle: [7]}}
    program: |
      SetMaskCount();
      SetVectorMask<T, MaskMode::COUNTER>(count);
      Add<T, false>(dst, src0, src1, MASK_PLACEHOLDER, 1, {1, 1, 1, 8, 8, 8});
      SetMaskNorm();
      ResetMask();

  # The rest fill y, which starts as zeros, with ones, so the result shows the enabled lanes.
  # An array is {low, high}, but the setter takes (high, low).
  - name: mask-word-order
    <<: &lanes
      tensors: {y: {length: 512}}
      inputs: {y: {cycle: [0]}}
    program: |
      uint64_t third[2] = {0b100, 0};
      Duplicate(y, (T)1, third, 1, 1, 8);
      SetVectorMask<T>(0, 0b001);
      Duplicate<T, false>(y, (T)1, MASK_PLACEHOLDER, 1, 1, 8);
      ResetMask();
    expect: {y: [1, 0, 1, 0]}

  - name: mask-counter-with-block-stride
    <<: *lanes
    dtype: float
    program: |
      SetMaskCount();
      SetVectorMask<T, MaskMode::COUNTER>(10);
      Duplicate<T, false>(y, (T)1, MASK_PLACEHOLDER, 1, 2, 16);
      SetMaskNorm();
      ResetMask();
    expect: {y: [1, 1, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 0]}

  - name: mask-repeat-stride
    <<: *lanes
    dtype: float
    program: Duplicate(y, (T)1, 2, 2, 1, 1);
    expect: {y: [1, 1, 0, 0, 0, 0, 0, 0, 1, 1, 0]}

  # First-n with isSetMask=false: Atlas A2 obeys the counter, Atlas 350 its own count.
  - name: mask-first-n-by-hand
    <<: *lanes
    product: atlas-a2
    program: &first-n-by-hand |
      SetMaskCount();
      SetVectorMask<T, MaskMode::COUNTER>(3);
      Adds<T, false>(y, y, (T)1, 1);
      SetMaskNorm();
      ResetMask();
    expect: {y: [1, 1, 1, 0]}
  - name: mask-first-n-by-hand
    <<: *lanes
    product: atlas-350
    program: *first-n-by-hand
    expect: {y: [1, 0, 0, 0]}
    expect_warning: argument-ignored

  # A contiguous mask stays in the register on Atlas A2, but never reaches it on Atlas 350.
  - name: mask-left-by-a-call
    <<: *lanes
    product: atlas-a2
    program: &left-by-a-call |
      Adds(y, y, (T)1, 2, 1, {1, 1, 8, 8});
      Adds<T, false>(y, y, (T)1, MASK_PLACEHOLDER, 1, {1, 1, 8, 8});
    expect: {y: [2, 2, 0, 0]}
  - name: mask-left-by-a-call
    <<: *lanes
    product: atlas-350
    program: *left-by-a-call
    expect: {y: [2, 2, 1, 1]}

  # Counter mode left on: a mask of 3 is a count of 3 on Atlas 350, and 0b111 on Atlas A2.
  - name: mask-counter-left-on
    <<: *lanes
    product: atlas-350
    program: &counter-left-on |
      SetMaskCount();
      Duplicate(y, (T)1, 3, 4, 1, 8);
    expect: {y: [1, 1, 1, 0, 0, 0, 0, 0]}
    expect_warning: [mask-not-restored, argument-ignored]
  - name: mask-counter-left-on
    <<: *lanes
    product: atlas-a2
    program: *counter-left-on
    expect: {y: [1, 1, 1, 1, 1, 1, 1, 0]}
    expect_warning: [mask-not-restored, argument-ignored]

  - name: mask-256-repeats
    <<: *lanes
    program: |
      uint8_t repeats = 256;
      Duplicate(y, (T)1, 128, repeats, 1, 0);
    expect: {y: {cycle: [0]}}
    expect_warning: [integer-wrapped, no-op]

  # What the device refuses.
  - {name: mask-too-long, <<: *lanes, program: "Abs(y, y, 129, 1, {1, 1, 8, 8});", expect_error: mask-range}
  - {name: mask-past-the-end, <<: *lanes, program: "Abs(y, y, 128, 5, {1, 1, 8, 8});", expect_error: out-of-bounds}
  - {name: mask-no-counter-mode, <<: *lanes, product: atlas-training, program: SetMaskCount();, expect_error: unsupported-product}
