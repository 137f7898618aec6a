/* What the parts of the example host program share. */
#ifndef DEVICE_H
#define DEVICE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { BLOCK_BYTES = 32, REPEAT_BYTES = 256 };

typedef struct {
    const char *name;
    int bits;
    int fraction_bits; /* 0 for bool and for packed bits */
} Format;

typedef struct {
    const Format *format;
    uint8_t *bytes;
    size_t length; /* 1 for a scalar */
} Tensor;

typedef struct {
    const char *op, *round_mode, *cmp_mode, *product;
    bool saturation;
    size_t count, cores, tile;
    uint8_t fill; /* what memory holds before the kernel runs */
    Tensor src0, src1, condition, dst;
} Launch;

/* elements.c */
extern const Format HALF, BFLOAT16, FLOAT, BOOL, PACKED_BIT;
size_t bytes_for(const Format *format, size_t elements);
double largest_finite(const Format *format);
double smallest_normal(const Format *format);
double load(const Tensor *tensor, size_t index);
void store(Tensor *tensor, size_t index, double value);

/* bugs.c: the one bug that --bug planted, if any. */
#define BUGS(X)                                                                             \
    X(TAIL_UNWRITTEN, "tail-unwritten", "the last partial block is not copied out")         \
    X(NOTHING_WRITTEN, "nothing-written", "no tile is copied out")                          \
    X(REPEAT_OVERFLOW, "repeat-overflow", "one call per core, its repeats held in 8 bits")  \
    X(OVERRUN, "overrun", "the copy out is rounded up to a whole block")                    \
    X(LANES_MASKED, "lanes-masked", "the mask enables half the lanes of a repeat")          \
    X(COUNTER_MODE, "counter-mode", "counter mode is left on: the mask is read as a count") \
    X(BLOCK_PATTERN, "block-pattern", "the sources have a block stride of 2")               \
    X(CHUNK_MISSING, "chunk-missing", "core 1 is never launched")                           \
    X(CHUNK_REPEATED, "chunk-repeated", "every core reads the share of core 0")             \
    X(SHIFTED, "shifted", "the sources start one element off their aligned offset")         \
    X(WRONG_DTYPE, "wrong-dtype", "half is taken for bfloat16, and the reverse")            \
    X(BYTE_ORDER, "byte-order", "the result is stored big-endian")                          \
    X(BIT_ORDER, "bit-order", "a mask byte is filled from its top bit")                     \
    X(TIES_AWAY, "ties-away", "rint rounds ties away from zero")                            \
    X(FLOOR_VIA_INT, "floor-via-int", "floor goes through int16")                           \
    X(FLOOR_VIA_CEIL, "floor-via-ceil", "floor is ceil(x) - 1")                             \
    X(LE_FOR_LT, "le-for-lt", "LT is carried out as LE")                                    \
    X(IEEE_NE, "ieee-ne", "NE against NaN gives 1 on Atlas A2 and A3 too")                  \
    X(OPERANDS_SWAPPED, "operands-swapped", "src0 and src1 change places")                  \
    X(ARITHMETIC_SELECT, "arithmetic-select", "Where is c*a + (1-c)*b")                     \
    X(SATURATION, "saturation", "saturation is left on")                                    \
    X(FLUSH_TO_ZERO, "flush-to-zero", "subnormal results become zero")                      \
    X(ZERO_SIGN, "zero-sign", "-0 comes out as +0")                                         \
    X(NAN_HANDLING, "nan-handling", "Max returns the operand that is not NaN")

#define AS_CONSTANT(constant, name, effect) constant,
typedef enum { NO_BUG, BUGS(AS_CONSTANT) } Bug;
extern Bug bug;
bool plant_bug(const char *name);
void list_bugs(void);

/* operators.c */
bool can_compute(const char *op);
double compute(const Launch *launch, size_t index);

/* kernel.c */
void run_kernel(Launch *launch);

/* main.c */
uint8_t *allocate(size_t size, uint8_t fill);

#endif
