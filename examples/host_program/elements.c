/* Little-endian elements to and from double, with no help from the compiler's 16-bit types. */
#include <math.h>

#include "device.h"

const Format HALF = {"half", 16, 10}, BFLOAT16 = {"bfloat16", 16, 7}, FLOAT = {"float", 32, 23};
const Format BOOL = {"bool", 8, 0}, PACKED_BIT = {"uint8", 1, 0};

static uint32_t sign_bit(const Format *format) { return (uint32_t)1 << (format->bits - 1); }
static uint32_t hidden_bit(const Format *format) { return (uint32_t)1 << format->fraction_bits; }
static uint32_t infinity_bits(const Format *format) { return sign_bit(format) - hidden_bit(format); }
static int bias(const Format *format) { return (int)(sign_bit(format) / hidden_bit(format) / 2) - 1; }

static double decode(const Format *format, uint32_t bits) {
    uint32_t magnitude = bits & ~sign_bit(format), fraction = bits % hidden_bit(format);
    int exponent = (int)(magnitude >> format->fraction_bits);
    int scale = -bias(format) - format->fraction_bits;
    double value = magnitude > infinity_bits(format)    ? NAN
                   : magnitude == infinity_bits(format) ? INFINITY
                   : exponent == 0                      ? ldexp(fraction, 1 + scale)
                                   : ldexp(hidden_bit(format) + fraction, exponent + scale);
    return bits & sign_bit(format) ? -value : value;
}

/* Rounds to nearest, ties to even. A carry out of the fraction lands in the exponent. */
static uint32_t encode(const Format *format, double value) {
    uint32_t sign = signbit(value) ? sign_bit(format) : 0;
    if (isnan(value)) return sign_bit(format) - 1;
    if (fabs(value) >= ldexp(2, bias(format))) return sign | infinity_bits(format);
    int exponent = ilogb(fmax(fabs(value), smallest_normal(format)));
    uint32_t steps = (uint32_t)rint(ldexp(fabs(value), format->fraction_bits - exponent));
    return sign | ((uint32_t)(exponent + bias(format) - 1) * hidden_bit(format) + steps);
}

size_t bytes_for(const Format *format, size_t elements) {
    return (elements * (size_t)format->bits + 7) / 8;
}

double largest_finite(const Format *format) { return decode(format, infinity_bits(format) - 1); }

double smallest_normal(const Format *format) { return ldexp(1, 1 - bias(format)); }

double load(const Tensor *tensor, size_t index) {
    if (tensor->length == 1) index = 0;
    if (index >= tensor->length) return 0;
    size_t size = bytes_for(tensor->format, 1);
    uint32_t bits = 0;
    for (size_t byte = 0; byte < size; byte++)
        bits |= (uint32_t)tensor->bytes[index * size + byte] << 8 * byte;
    return tensor->format->fraction_bits ? decode(tensor->format, bits) : bits;
}

void store(Tensor *tensor, size_t index, double value) {
    if (tensor->format == &PACKED_BIT) {
        int bit = 1 << (bug == BIT_ORDER ? 7 - index % 8 : index % 8);
        uint8_t *byte = &tensor->bytes[index / 8];
        *byte = (uint8_t)(value ? *byte | bit : *byte & ~bit);
        return;
    }
    size_t size = bytes_for(tensor->format, 1);
    uint32_t bits = tensor->format->fraction_bits ? encode(tensor->format, value) : value != 0;
    for (size_t byte = 0; byte < size; byte++) {
        size_t place = bug == BYTE_ORDER ? size - 1 - byte : byte;
        tensor->bytes[index * size + place] = (uint8_t)(bits >> 8 * byte);
    }
}
