"""What each product offers, written down by type and without looking at the model's tables."""

NEWEST, A3, A2, EDGE = "atlas-350", "atlas-a3", "atlas-a2", "atlas-200i-a2"
INFERENCE, VECTOR_CORE, TRAINING = "atlas-inference", "atlas-inference-vector", "atlas-training"
PRODUCT_NAMES = (NEWEST, A3, A2, EDGE, INFERENCE, VECTOR_CORE, TRAINING)
ALWAYS_SATURATING = (EDGE, INFERENCE, TRAINING)

FIVE_MODES = ("rint", "floor", "ceil", "round", "trunc")
RELATIONS = ("lt", "gt", "eq", "le", "ge", "ne")
WHERE_TYPES = (
    *("bool", "half", "bfloat16", "float"),
    *(f"{sign}int{width}" for sign in ("", "u") for width in (8, 16, 32, 64)),
)

_SUMS = "Add Sub Max Min"
_WITH_SCALARS = "Adds Muls Maxs Mins"
_LOGIC = "And Or Not"
_LOGIC_16 = f"{_LOGIC} Xor"
_SHIFTS = "ShiftLeft ShiftRight"
_APPROXIMATE = "Div Sqrt Rsqrt Reciprocal Exp Ln"
_ROUNDING = "Floor Ceil Round Trunc"
_ANY_NEWEST = f"{_SUMS} Duplicate Where Select Compare Compares"
_NEWEST_INTEGER = f"{_ANY_NEWEST} {_LOGIC} {_SHIFTS}"
_NEWEST_FLOAT = (
    f"{_ANY_NEWEST} Mul {_WITH_SCALARS} Abs Relu Not {_APPROXIMATE} {_ROUNDING} Rint Truncate "
    "IsInf IsNan IsFinite GetCmpMask"
)
_OLDEST_FLOAT = f"{_SUMS} Mul Adds Muls Abs {_APPROXIMATE} Duplicate Select Compare"
_OLDER_FLOAT = f"{_OLDEST_FLOAT} Maxs Mins Relu Compares Floor"
_OLDER_SIGNED = f"{_SUMS} Mul {_WITH_SCALARS} Duplicate"


def _floats(ops):
    return {"half": ops, "float": ops}


_OPERATORS = {
    NEWEST: {
        **_floats(_NEWEST_FLOAT),
        "bfloat16": f"{_ANY_NEWEST} Mul {_WITH_SCALARS} Truncate IsFinite",
        "double": "Compare Compares",
        "bool": "Where Duplicate",
        "int8": f"{_NEWEST_INTEGER} Adds Maxs Mins Abs",
        "uint8": f"{_NEWEST_INTEGER} Adds Maxs Mins",
        "int16": f"{_NEWEST_INTEGER} Xor Mul Div {_WITH_SCALARS} Abs",
        "uint16": f"{_NEWEST_INTEGER} Xor Mul Div",
        "int32": f"{_NEWEST_INTEGER} Mul Div {_WITH_SCALARS} Abs Relu",
        "uint32": f"{_NEWEST_INTEGER} Mul Div",
        "int64": f"{_NEWEST_INTEGER} Mul Div {_WITH_SCALARS} Abs Relu Reciprocal",
        "uint64": f"{_NEWEST_INTEGER} Mul Div {_WITH_SCALARS} Reciprocal",
    },
    A2: {
        **_floats(f"{_OLDER_FLOAT} {_ROUNDING} GetCmpMask"),
        "bfloat16": "Duplicate",
        "int16": f"{_OLDER_SIGNED} {_LOGIC_16} {_SHIFTS}",
        "uint16": f"Duplicate {_LOGIC_16} {_SHIFTS}",
        "int32": f"{_OLDER_SIGNED} Relu {_SHIFTS} Compare Compares",
        "uint32": f"Duplicate {_SHIFTS}",
    },
    EDGE: {
        **_floats(_OLDER_FLOAT),
        "bfloat16": "Duplicate",
        "int16": f"{_OLDER_SIGNED} {_LOGIC_16} {_SHIFTS} Abs Compares",
        "uint16": f"Duplicate {_LOGIC_16} {_SHIFTS} Compares",
        "int32": f"{_OLDER_SIGNED} Relu {_SHIFTS} Compares",
        "uint32": f"Duplicate {_SHIFTS} Compares",
    },
    INFERENCE: {
        **_floats(f"{_OLDER_FLOAT} {_ROUNDING} GetCmpMask"),
        "int16": f"{_OLDER_SIGNED} {_LOGIC_16}",
        "uint16": f"Duplicate {_LOGIC_16}",
        "int32": f"{_OLDER_SIGNED} Relu",
        "uint32": "Duplicate",
    },
    VECTOR_CORE: {},
    TRAINING: {
        "half": f"{_OLDEST_FLOAT} Relu",
        "float": _OLDEST_FLOAT,
        "int16": f"Duplicate {_LOGIC}",
        "uint16": f"Duplicate {_LOGIC}",
        "int32": f"{_SUMS} Mul Duplicate",
        "uint32": "Duplicate",
    },
}
_OPERATORS[A3] = _OPERATORS[A2]

_PLAIN, _FIVE = {"none"}, set(FIVE_MODES)
_SIX, _NO_RINT = _PLAIN | _FIVE, _PLAIN | _FIVE - {"rint"}
_MIDDLE_CASTS = {
    "float": {"half": _SIX | {"odd"}}
    | dict.fromkeys(("bfloat16", "float", "int16", "int32", "int64"), _FIVE),
    "half": {"float": _PLAIN, "int8": _SIX, "uint8": _SIX, "int16": _FIVE, "int32": _FIVE},
    "bfloat16": {"float": _PLAIN, "int32": _FIVE},
    "int8": {"half": _PLAIN},
    "uint8": {"half": _PLAIN},
    "int16": {"half": _SIX, "float": _PLAIN},
    "int32": {"float": _SIX, "int16": _PLAIN, "int64": _PLAIN},
    "int64": {"float": _FIVE, "int32": _PLAIN},
}
_OLDEST_CASTS = {
    "float": {"half": {"none", "odd"}, "int32": _FIVE},
    "half": {"float": _PLAIN, "int8": _NO_RINT, "uint8": _NO_RINT, "int32": _FIVE},
    "int8": {"half": _PLAIN},
    "uint8": {"half": _PLAIN},
    "int32": {"float": _PLAIN},
}
_NEWEST_EXTRA_CASTS = {
    "half": {"bfloat16": _FIVE},
    "bfloat16": {"half": _FIVE},
    "int8": {"int16": _PLAIN, "int32": _PLAIN},
    "uint8": {"uint16": _PLAIN, "uint32": _PLAIN},
    "int16": {"uint8": _PLAIN, "int32": _PLAIN, "uint32": _PLAIN},
    "uint16": {"uint8": _PLAIN, "uint32": _PLAIN},
    "int32": {"uint8": _PLAIN, "uint16": _PLAIN},
    "uint32": {"uint8": _PLAIN, "int16": _PLAIN, "uint16": _PLAIN},
}
_INFERENCE_EXTRA_CASTS = {
    "half": {"int16": {"rint"}},
    "int16": {"half": _PLAIN},
    "int32": {"int16": _PLAIN},
}
_CASTS = {
    NEWEST: (_MIDDLE_CASTS, _NEWEST_EXTRA_CASTS),
    **dict.fromkeys((A3, A2, EDGE), (_MIDDLE_CASTS,)),
    INFERENCE: (_OLDEST_CASTS, _INFERENCE_EXTRA_CASTS),
    VECTOR_CORE: (),
    TRAINING: (_OLDEST_CASTS,),
}


def _results_and_modes(product, op, dtype):
    if op in ("IsInf", "IsNan", "IsFinite"):
        return [(dtype, None), ("bool", None)]
    if op in ("Compare", "Compares", "GetCmpMask"):
        equality_only = (dtype == "int32" and product in (A2, A3)) or (
            (op, dtype) == ("Compares", "double")
        )
        return [("uint8", mode) for mode in (("eq",) if equality_only else RELATIONS)]
    modes = {"Truncate": ("none", *FIVE_MODES), "Select": "0" if product == TRAINING else "012"}
    return [(dtype, mode) for mode in modes.get(op, (None,))]


def offered(product):
    """Every legal `(operator, source type, result type, mode)`, in a fixed order."""
    rows = {
        (op, dtype, *rest)
        for dtype, ops in _OPERATORS[product].items()
        for op in ops.split()
        for rest in _results_and_modes(product, op, dtype)
    }
    rows |= {
        ("Cast", source, result, mode)
        for table in _CASTS[product]
        for source, results in table.items()
        for result, modes in results.items()
        for mode in modes
    }
    return sorted(rows, key=str)


def can_saturate(product, op, result):
    if product == VECTOR_CORE or result in ("float", "double", "bool"):
        return False
    if op in ("Cast", "Truncate"):
        return True
    if result == "half":
        return op in f"{_SUMS} Mul {_WITH_SCALARS} Abs Relu {_APPROXIMATE} {_ROUNDING} Rint".split()
    clamping = ("Add", "Sub", "Mul", "Adds", "Muls", "Abs")
    return product == NEWEST and result != "bfloat16" and op in clamping
