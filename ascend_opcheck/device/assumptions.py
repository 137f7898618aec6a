"""Named settings for the behaviour that the vendor's documents leave unsettled."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from ascend_opcheck.device.products import SATURATING_ARCHS, Arch
from ascend_opcheck.errors import OpcheckError, one_of, quote, suggest


@dataclass(frozen=True)
class Assumption:
    name: str
    question: str
    choices: Mapping[str, str]
    """Each value and its meaning. The first is the default."""
    documented: Mapping[Arch, str] = field(default_factory=dict)
    """Where the documents do settle it."""
    guessed: Mapping[Arch, str] = field(default_factory=dict)
    """Where the default differs from the first choice."""

    def default(self, arch: Arch) -> str:
        return self.documented.get(arch) or self.guessed.get(arch) or next(iter(self.choices))


_ALL_ASSUMPTIONS = (
    Assumption(
        "truncate_saturation",
        "What does a saturating Truncate do with NaN and infinity? The English page and the "
        "vendor's table of edge values disagree.",
        {"clamp": "NaN gives 0, infinity the largest finite value", "pass": "both pass through"},
    ),
    Assumption(
        "half_overflow",
        "What does a half result give when it overflows or is not a number? Atlas training, Atlas "
        "inference and Atlas 200I/500 A2 have no switch, and always saturate.",
        {
            "ieee": "infinity or NaN, unless saturation is switched on",
            "saturate": "65504 of the same sign, or 0 for NaN",
        },
        documented=dict.fromkeys((Arch.V3510, Arch.V2201), "ieee")
        | dict.fromkeys(SATURATING_ARCHS, "saturate"),
    ),
    Assumption(
        "rounded_zero",
        "Does rounding to an integral value keep the sign of a zero result? The tables print 0.0 "
        "for both zeros, yet claim to follow IEEE 754.",
        {"signed": "-0.3 truncates to -0", "positive": "every zero result is +0"},
        documented={Arch.V2201: "positive"},
    ),
    Assumption(
        "system_cycle",
        "What does GetSystemCycle give? The model has no clock, so no timing means anything.",
        {"count": "1 more at each call, so that a loop that waits on it ends", "zero": "always 0"},
    ),
    Assumption(
        "nan_payload",
        "Which bits does a computed NaN have? The vendor's pages show only one example.",
        {"ones": "0x7FFF or 0x7FFFFFFF", "quiet": "the IEEE default, such as 0x7FC00000"},
    ),
    Assumption(
        "ne_with_nan",
        "What does NE give when an operand is NaN?",
        {"false": "a 0 bit", "true": "a 1 bit, as in IEEE 754"},
        documented={Arch.V3510: "true", Arch.V2201: "false"},
        guessed={Arch.V3002: "true"},
    ),
    Assumption(
        "cmpmask_min_bytes",
        "How large must GetCmpMask's destination be? The page says 128 bytes; 128 bits are "
        "written.",
        {"128": "the documented minimum", "16": "the bytes that are written"},
    ),
    Assumption(
        "cmpmask_idle_bits",
        "What does CmpMask hold for disabled lanes, and above bit 63 for float?",
        {"unjudged": "0 in goldens, and a device may give anything", "zero": "0, and judged"},
        documented={Arch.V3510: "zero"},
    ),
    Assumption(
        "empty_call",
        "What does a call with a count or repeatTimes of 0 do?",
        {"no-op": "nothing, with a warning", "error": "it breaks repeat-range"},
        documented={Arch.V2201: "no-op"},
    ),
    Assumption(
        "counter_mode",
        "Do strided calls obey counter mode? The pages list it for Atlas 200I/500 A2, whose Add "
        "never reads the mode.",
        {"obeyed": "they do, with a warning where in doubt", "ignored": "they run in normal mode"},
        documented=dict.fromkeys((Arch.V3510, Arch.V2201, Arch.V2002), "obeyed"),
    ),
    Assumption(
        "select_reuse_64bit",
        "How many selection bits does Select mode 0 reuse for 64-bit types?",
        {"64": "as the code does", "32": "one repeat's lanes, as the page says"},
    ),
    Assumption(
        "long_mask_pattern",
        "What does Reg::CreateMask do with a VLn pattern longer than the register?",
        {"clamp": "it enables every lane", "error": "it breaks mask-range"},
    ),
    Assumption(
        "packed_other_half",
        "What does Reg::Pack leave in the half of a register that it does not fill? With masks, "
        "the vendor's own code relies on zeros.",
        {"zero": "zeros", "undefined": "anything"},
    ),
    Assumption(
        "subnormal_results",
        "Do Div, Sqrt, Rsqrt, Reciprocal, Exp and Ln flush subnormals?",
        {"keep": "subnormals are kept", "flush": "they become zeros of the same sign"},
        documented={Arch.V3510: "flush", Arch.V2201: "keep"},
    ),
    Assumption(
        "subnormal_inputs",
        "Where results are flushed, are the inputs of Sqrt, Rsqrt, Exp and Ln flushed too? Only "
        "Div has an example that shows it.",
        {"flush": "they count as zeros of the same sign", "keep": "they keep their value"},
    ),
    Assumption(
        "large_roots",
        "What do 0-ULP Sqrt and Rsqrt give above 2^126? The vendor promises nothing there.",
        {"exact": "the correctly rounded root", "overflow": "0 for Sqrt, infinity for Rsqrt"},
    ),
    Assumption(
        "error_bounds",
        "How accurate are Div, Sqrt and similar calls? Bounds are published for Atlas 350 only.",
        {
            "loose": "1 ULP, but a relative 2^-8 for Reciprocal and Rsqrt, as their examples need",
            "tight": "1 ULP, and 2 for Rsqrt",
        },
        documented={Arch.V3510: "tight"},
    ),
    Assumption(
        "zero_order",
        "Which zero do Max and Min return for +0 and -0?",
        {"ordered": "-0 lies below +0", "first": "the first operand"},
        documented={Arch.V2201: "ordered"},
    ),
    Assumption(
        "shift_left_sign",
        "Does a signed ShiftLeft keep the sign bit, as its page shows?",
        {"keep": "int16 0xAAAA << 1 is 0xD554", "shift": "it is 0x5554, as in C"},
    ),
    Assumption(
        "division_by_zero",
        "What does integer division by zero give? No page says; random inputs avoid it.",
        {"ones": "all bits set", "zero": "0"},
    ),
    Assumption(
        "cast_overflow",
        "What does Cast give when a finite value overflows half or bfloat16 in a directed mode?",
        {"ieee": "the largest finite value when rounding towards zero", "infinity": "infinity"},
    ),
    Assumption(
        "half_to_bfloat16",
        "Is Cast from half to bfloat16 a plain conversion? On one page, 1.75 becomes 2.",
        {"convert": "1.75 stays 1.75", "integral": "the value is rounded to an integer first"},
    ),
    Assumption(
        "multiply_add",
        "Do Axpy, MulAddDst and similar calls round the product before they add? For Atlas 350, "
        "the Reg pages call MulAddDst and FusedMulAdd fused, and say nothing of Axpy.",
        {"separate": "it is rounded, as by Mul", "fused": "only the sum is rounded"},
        documented={Arch.V2201: "separate"},
        guessed={Arch.V3510: "fused"},
    ),
    Assumption(
        "half_sums",
        "How wide are the partial sums of a half reduction? The pages give their order, and one "
        "example in which they saturate as half does.",
        {"half": "each is rounded to half", "float": "only the total is rounded to half"},
    ),
    Assumption(
        "nan_index",
        "Which index does a reduction give with a maximum or minimum that is NaN?",
        {"first": "that of the first NaN", "zero": "0"},
    ),
    Assumption(
        "large_rounding",
        "What do Floor, Ceil, Round and Trunc give beyond the range of int32? The pages do not "
        "allow such values on Atlas inference.",
        {"exact": "the value itself", "int32": "the int32 limit, and 0 for NaN"},
        documented=dict.fromkeys((Arch.V3510, Arch.V2201, Arch.V3002), "exact"),
    ),
    Assumption(
        "high_level_accuracy",
        "How accurate are Tanh, Gelu, Sum and the other high-level APIs? The vendor builds them "
        "from many rounded steps, often in half, and publishes no bounds.",
        {"float64": "the page's formula in float64, rounded once; a device is less accurate"},
    ),
)
ASSUMPTIONS = {assumption.name: assumption for assumption in _ALL_ASSUMPTIONS}


def check_assumption(name: str, value: str) -> None:
    if name not in ASSUMPTIONS:
        raise OpcheckError(f"unknown assumption {quote(name)}", suggest(name, ASSUMPTIONS))
    if value not in ASSUMPTIONS[name].choices:
        raise OpcheckError(
            f"{quote(value)} is not a value of {name}", one_of(ASSUMPTIONS[name].choices)
        )


class Assumptions:
    """The settings in force, and which of them a result has depended on."""

    def __init__(self, arch: Arch, chosen: Mapping[str, str]) -> None:
        self._arch = arch
        self._chosen = chosen
        self.touched: dict[str, str] = {}
        self.first_needed_by: dict[str, str] = {}
        """For every setting that mattered, documented or not, the call that first needed it."""
        self.current_call = ""
        self.config_kept_subnormals = False
        """Whether a call's precision config overruled `subnormal_results` for some lane."""

    def __getitem__(self, name: str) -> str:
        return self._chosen.get(name) or ASSUMPTIONS[name].default(self._arch)

    def is_open(self, name: str) -> bool:
        """Whether the value in force goes beyond the documents."""
        return self[name] != ASSUMPTIONS[name].documented.get(self._arch)

    def rely_on(self, name: str) -> str:
        """The value, recording that the result depends on it."""
        self.first_needed_by.setdefault(name, self.current_call)
        if self.is_open(name):
            self.touched[name] = self[name]
        return self[name]
