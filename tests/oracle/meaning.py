"""What each operator gives for one lane: rationals, MPFR and Python integers, on bit patterns."""

import operator

import gmpy2
from gmpy2 import mpq
from oracle.catalogue import ALWAYS_SATURATING
from oracle.exact import FORMATS, INF, NAN, is_negative, is_special, to_integer

FIXED_MODES = {"Floor": "floor", "Ceil": "ceil", "Round": "rint", "Rint": "rint", "Trunc": "trunc"}
SCALAR_FORMS = {
    f"{op}s": op for op in ("Add", "Sub", "Mul", "Div", "Max", "Min", "And", "Or", "Compare")
}
_COPYING = ("Not", "Duplicate", "Where", "Select", "IsInf", "IsNan", "IsFinite")
_RELATIONS = {name: getattr(operator, name) for name in ("lt", "gt", "eq", "le", "ge", "ne")}
# No float lies within 2^-70 of a tie for these functions, unless its result is exact.
_MPFR = gmpy2.context(precision=120)


def default_behaviour(product):
    return {
        "truncate_saturation": "clamp",
        "half_overflow": "saturate" if product in ALWAYS_SATURATING else "ieee",
        "rounded_zero": "positive" if product in ("atlas-a2", "atlas-a3") else "signed",
        "nan_payload": "ones",
        "ne_with_nan": "true" if product in ("atlas-350", "atlas-200i-a2") else "false",
        "subnormal_results": "flush" if product == "atlas-350" else "keep",
        "subnormal_inputs": "flush",
        "zero_order": "ordered",
        "shift_left_sign": "keep",
        "division_by_zero": "ones",
        "cast_overflow": "ieee",
        "half_to_bfloat16": "convert",
        "large_rounding": "exact",
    }


class Oracle:
    """Call it with one pattern per operand. Each operator is the method of the same name."""

    def __init__(self, op, dtype, to=None, mode=None, product="atlas-350", **behaviour):
        self.op = SCALAR_FORMS.get(op, op)
        self.source, self.result = FORMATS[dtype], FORMATS[to or dtype]
        self.mode = FIXED_MODES.get(op, mode)
        self.saturate = behaviour.pop("saturate", False)
        self.wrap_casts = behaviour.pop("wrap_casts", False)
        self.round_shift = behaviour.pop("round_shift", False)
        self.behaviour = default_behaviour(product) | behaviour
        self._lane = getattr(self, "rounding" if op in FIXED_MODES else self.op.lower() + "_")
        self._computes_float = self.result.is_float and op not in _COPYING

    def __call__(self, *patterns):
        pattern = self._lane(*patterns)
        return self.settled(pattern) if self._computes_float else pattern

    def settled(self, pattern):
        result = self.result
        if pattern % result.sign < result.infinity:
            return pattern
        passes = self.behaviour["truncate_saturation"] == "pass" and (
            self.op == "Truncate" or self.op in FIXED_MODES
        )
        unasked = result.name == "half" and self.behaviour["half_overflow"] == "saturate"
        if (self.saturate or unasked) and not passes:
            return 0 if result.is_nan(pattern) else pattern - 1
        if not result.is_nan(pattern):
            return pattern
        quiet = result.infinity + 2 ** (result.fraction - 1)
        return quiet if self.behaviour["nan_payload"] == "quiet" else result.sign - 1

    def _truth(self, holds):
        return self.result.pattern(mpq(1)) if holds and self.result.is_float else int(holds)

    def isinf_(self, a):
        value = self.source.value(a)
        return self._truth(is_special(value) and abs(value) == INF)

    def isnan_(self, a):
        value = self.source.value(a)
        return self._truth(value != value)

    def isfinite_(self, a):
        value = self.source.value(a)
        return self._truth(not is_special(value) or value == 0)

    def where_(self, a, b, condition):
        return a if condition else b

    select_ = where_

    def compare_(self, a, b):
        x, y = self._comparable(a), self._comparable(b)
        if x != x or y != y:
            return int(self.mode == "ne" and self.behaviour["ne_with_nan"] == "true")
        return int(_RELATIONS[self.mode](x, y))

    def _comparable(self, pattern):
        value = self.source.value(pattern)
        return float(value) if self.source.is_float else value  # Exact, up to double.

    def _integral(self, value):
        if not is_special(value):
            whole = to_integer(value, self.mode)
            value = mpq(whole) if whole else -0.0 if value < 0 else 0.0
        return value

    def _integral_pattern(self, value):
        positive = is_special(value) and value == 0 and self.behaviour["rounded_zero"] == "positive"
        return 0 if positive else self.result.pattern(value)

    def truncate_(self, a):
        return self._integral_pattern(self._integral(self.source.value(a)))

    def rounding(self, a):
        value = self._integral(self.source.value(a))
        if self.behaviour["large_rounding"] == "int32":
            if value != value:
                value = 0.0
            elif abs(float(value)) >= 2**31:
                value = mpq(-(2**31) if is_negative(value) else 2**31 - 1)
        return self._integral_pattern(value)

    def cast_(self, a):
        source, result, value = self.source, self.result, self.source.value(a)
        if source is result:
            return self.truncate_(a)
        if not source.is_float:
            value = mpq(value) if value else 0.0
        if result.is_float:
            doubted = (source.name, result.name) == ("half", "bfloat16")
            if doubted and self.behaviour["half_to_bfloat16"] == "integral":
                value = self._integral(value)
            return result.pattern(value, self.mode, self.behaviour["cast_overflow"])
        if is_special(value):
            return result.wrapped({INF: result.high, -INF: result.low}.get(value, 0))
        whole = to_integer(value, self.mode)
        return result.wrapped(whole) if self.wrap_casts else result.clamped(whole)

    def _arithmetic(self, operation, a, b):
        x, y = self.source.value(a), self.source.value(b)
        if not self.source.is_float:
            return self._fitted(operation(x, y))
        if not (is_special(x) or is_special(y)):
            return self.result.pattern(operation(x, y) or 0.0)
        # With a zero, an infinity or a NaN nothing is rounded, and MPFR knows the signs.
        return self._from_mpfr(operation(gmpy2.mpfr(float(x)), gmpy2.mpfr(float(y))))

    def _from_mpfr(self, number):
        return self.result.pattern(mpq(number) if gmpy2.is_regular(number) else float(number))

    def _fitted(self, whole):
        return self.result.clamped(whole) if self.saturate else self.result.wrapped(whole)

    def add_(self, a, b):
        return self._arithmetic(operator.add, a, b)

    def sub_(self, a, b):
        return self._arithmetic(operator.sub, a, b)

    def mul_(self, a, b):
        return self._arithmetic(operator.mul, a, b)

    def _extreme(self, choose, a, b):
        x, y = self._comparable(a), self._comparable(b)
        if x != x or y != y:
            return self.result.pattern(NAN)
        if x == y:
            ordered = self.source.is_float and self.behaviour["zero_order"] == "ordered"
            return choose(a, b, key=lambda pattern: pattern < self.source.sign) if ordered else a
        return a if choose(x, y) == x else b

    def max_(self, a, b):
        return self._extreme(max, a, b)

    def min_(self, a, b):
        return self._extreme(min, a, b)

    def abs_(self, a):
        size = abs(self.source.value(a))
        return self.result.pattern(size) if self.source.is_float else self._fitted(size)

    def relu_(self, a):
        return 0 if self._comparable(a) <= 0 else a

    def _flushed(self, pattern):
        if self.behaviour["subnormal_results"] == "flush" and self.source.is_subnormal(pattern):
            return pattern - pattern % self.source.sign
        return pattern

    def div_(self, a, b):
        source = self.source
        if source.is_float:
            quotient = self._arithmetic(operator.truediv, self._flushed(a), self._flushed(b))
            return self._flushed(quotient)
        if b == 0:
            return source.wrapped(-1 if self.behaviour["division_by_zero"] == "ones" else 0)
        return source.wrapped(to_integer(mpq(source.value(a), source.value(b)), "trunc"))

    def reciprocal_(self, a):
        return self.div_(self._truth(True), a)

    def _function(self, function, a):
        if self.behaviour["subnormal_inputs"] == "flush":
            a = self._flushed(a)
        return self._flushed(self._from_mpfr(function(gmpy2.mpfr(self._comparable(a)))))

    def sqrt_(self, a):
        return self._function(_MPFR.sqrt, a)

    def rsqrt_(self, a):
        # IEEE 754 gives -inf for -0, where MPFR's own rec_sqrt gives +inf.
        return self._function(lambda x: _MPFR.rec_sqrt(x) if x else 1 / x, a)

    def exp_(self, a):
        # Beyond 200 every format has overflowed or underflowed, and the rationals get huge.
        return self._function(lambda x: _MPFR.exp(x if x != x else max(-200, min(200, x))), a)

    def ln_(self, a):
        return self._function(_MPFR.log, a)

    def and_(self, a, b):
        return a & b

    def or_(self, a, b):
        return a | b

    def xor_(self, a, b):
        return a + b - 2 * (a & b)

    def not_(self, a):
        return ~a % 2**self.source.width

    def duplicate_(self, a):
        return a

    def shiftleft_(self, a, places):
        source = self.source
        if places > source.width:
            return 0
        shifted, top = source.wrapped(a << places), 2 ** (source.width - 1)
        keeps_sign = source.low and self.behaviour["shift_left_sign"] == "keep"
        return shifted % top + (a & top) if keeps_sign else shifted

    def shiftright_(self, a, places):
        value = self.source.value(a)
        last_bit_out = (value >> (places - 1)) % 2 if self.round_shift and places else 0
        return self.source.wrapped((value >> places) + last_bit_out)
