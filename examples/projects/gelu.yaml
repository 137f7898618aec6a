# GeluCustom, against Gelu: x times the normal distribution function of x
# Run it with `opcheck run FILE`. Paths start from this file's folder.
version: 1
op: Gelu
product: atlas-a2
kernel:
  file: GeluCustom
cases:
  # The types of the OpDef, at sizes around a block, a repeat and a full buffer.
  - name: gelu
    dtype: [half, float]

  # A parameter goes to the reference, and to the project's attribute of the same name.
  - name: gelu-tanh
    dtype: [half, float]
    params: {approximate: tanh}
    count: [1, 4097, 300007]
