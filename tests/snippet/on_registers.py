"""Runs a few Reg calls between the loads of their inputs and the store of their result."""

from snippet.harness import Run

from ascend_opcheck.numerics.dtypes import dtype_named


def c_type(dtype):
    return dtype if dtype in ("half", "float") else f"{dtype}_t"


def lanes_of(dtype):
    return 256 // dtype_named(dtype).size


def on_pointers(text, before="", **tensors):
    """Each tensor `x` has a pointer `px`. The mask `all` enables every lane of any type."""
    lines = ["using namespace Reg;", before, "MaskReg m, all = CreateMask<uint8_t>();"]
    for name, (dtype, _) in tensors.items():
        lines.append(f"auto p{name} = (__ubuf__ {c_type(dtype)}*){name}.GetPhyAddr();")
    return Run("\n".join([*lines, text]), **tensors)


def on_registers(text, result, before="", **inputs):
    """Each input `x` is loaded into `rx`. The register `r` is stored whole into `out`."""
    lines = [f"RegTensor<{c_type(result)}> r;"]
    for name, (dtype, _) in inputs.items():
        lines.append(f"RegTensor<{c_type(dtype)}> r{name}; LoadAlign(r{name}, p{name});")
    lines += [text, "StoreAlign(pout, r, all);"]
    return on_pointers("\n".join(lines), before, out=(result, lanes_of(result)), **inputs)


def patterns(run, name="out"):
    return run.variables[name].bits.tolist()
