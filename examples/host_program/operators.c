/* One element of each operator, and the bugs that change values. */
#include <math.h>
#include <string.h>

#include "device.h"

static bool is(const char *text, const char *word) { return !strcmp(text, word); }

static double round_down(double x) {
    if (bug == FLOOR_VIA_CEIL) return ceil(x) - 1;
    if (bug == FLOOR_VIA_INT && !isnan(x)) return (int16_t)fmin(fmax(floor(x), INT16_MIN), INT16_MAX);
    return floor(x);
}

static double to_integral(const char *mode, double x) {
    if (is(mode, "floor")) return round_down(x);
    if (is(mode, "ceil")) return ceil(x);
    if (is(mode, "trunc")) return trunc(x);
    return is(mode, "round") || bug == TIES_AWAY ? round(x) : rint(x);
}

static bool compare(const Launch *launch, double a, double b) {
    const char *mode = launch->cmp_mode;
    if (is(mode, "lt")) return bug == LE_FOR_LT ? a <= b : a < b;
    if (is(mode, "le")) return a <= b;
    if (is(mode, "gt")) return a > b;
    if (is(mode, "ge")) return a >= b;
    if (is(mode, "eq")) return a == b;
    bool ieee = bug == IEEE_NE || is(launch->product, "atlas-350");
    return ieee ? a != b : a < b || a > b;
}

static double larger(double a, double b) {
    if (isnan(a) || isnan(b)) return bug == NAN_HANDLING ? fmax(a, b) : NAN;
    return a > b || (a == b && signbit(b)) ? a : b;
}

static double choose(double condition, double a, double b) {
    if (bug == ARITHMETIC_SELECT) return condition * a + (1 - condition) * b;
    return condition ? a : b;
}

/* A double has enough digits that rounding it again, to the result's format, changes nothing. */
static double result_of(const Launch *launch, size_t index) {
    const char *op = launch->op;
    double a = load(&launch->src0, index);
    if (is(op, "IsInf")) return isinf(a) != 0;
    if (is(op, "Truncate")) return to_integral(launch->round_mode, a);
    double b = load(&launch->src1, index);
    if (bug == OPERANDS_SWAPPED) {
        double first = a;
        a = b;
        b = first;
    }
    if (is(op, "Where")) return choose(load(&launch->condition, index), a, b);
    if (is(op, "Compare")) return compare(launch, a, b);
    if (is(op, "Max")) return larger(a, b);
    return is(op, "Add") ? a + b : is(op, "Sub") ? a - b : a * b;
}

bool can_compute(const char *op) {
    const char *known[] = {"IsInf", "Truncate", "Where", "Compare", "Max", "Add", "Sub", "Mul"};
    for (size_t each = 0; each < sizeof known / sizeof *known; each++)
        if (is(op, known[each])) return true;
    return false;
}

double compute(const Launch *launch, size_t index) {
    const Format *format = launch->dst.format;
    double result = result_of(launch, index);
    if (!format->fraction_bits) return result;
    if (launch->saturation || bug == SATURATION)
        result = isnan(result) ? 0 : copysign(fmin(fabs(result), largest_finite(format)), result);
    if (bug == FLUSH_TO_ZERO && fabs(result) < smallest_normal(format)) return copysign(0, result);
    return bug == ZERO_SIGN && result == 0 ? 0 : result;
}
