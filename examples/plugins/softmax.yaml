# Needs --plugin softmax.py, and --exec or --dumps: with no program, only a device can be judged.
op: RowSoftmax
inputs: {src: {normal: [0, 4]}}
# One NaN makes its whole row NaN, so the specials get a case of their own, with short rows.
specials: none
cases:
  - name: whole-repeats
    params: {columns: 128}
    count: [128, 4096]

  - name: ragged-rows
    params: {columns: 100}
    count: [100, 3300, 33100]

  # exp overflows here unless the row's maximum is subtracted first.
  - name: large
    params: {columns: 64}
    count: 512
    inputs: {src: {uniform: [90, 100]}}

  - name: specials
    params: {columns: 8}
    count: 1024
    specials: all

  - name: masked-out
    params: {columns: 4}
    inputs: {src: [0, 0, -inf, -inf, 5, -inf, -inf, -inf]}
    expect: {dst: [0.5, 0.5, 0, 0, 1, 0, 0, 0]}
