/* A host program for `opcheck run --exec`: read the settings and inputs, launch, write the result.
 * A real one would copy to an NPU and launch its kernel where this one calls run_kernel. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "device.h"

#define USAGE "usage: host [--cores N] [--tile ELEMENTS] [--fill BYTE] [--bug NAME] [--list-bugs]"

static void fail(const char *problem, const char *subject) {
    fprintf(stderr, "host: %s: %s\n", problem, subject);
    exit(2);
}

uint8_t *allocate(size_t size, uint8_t fill) {
    uint8_t *bytes = malloc(size + 1);
    if (!bytes) fail("out of memory", "lower the count");
    return memset(bytes, fill, size);
}

static size_t number(const char *text) {
    char *end;
    unsigned long long value = strtoull(text, &end, 0);
    if (end == text || *end || *text == '-') fail("not a whole number", text);
    return (size_t)value;
}

static const char *setting(const char *name, const char *fallback) {
    const char *value = getenv(name);
    if (!value && !fallback) fail("start this through `opcheck run --exec`, which sets", name);
    return value ? value : fallback;
}

static const Format *format_named(const char *name) {
    if (!strcmp(name, HALF.name)) return bug == WRONG_DTYPE ? &BFLOAT16 : &HALF;
    if (!strcmp(name, BFLOAT16.name)) return bug == WRONG_DTYPE ? &HALF : &BFLOAT16;
    if (strcmp(name, FLOAT.name)) fail("this program knows half, bfloat16 and float, not", name);
    return &FLOAT;
}

/* The tensor has no bytes if there is no such file. */
static Tensor read_tensor(const char *path, const Format *format) {
    Tensor tensor = {format, NULL, 0};
    FILE *file = fopen(path, "rb");
    if (!file) return tensor;
    long size = fseek(file, 0, SEEK_END) ? -1 : ftell(file);
    if (size < 0) fail("cannot read", path);
    rewind(file);
    tensor.bytes = allocate((size_t)size, 0);
    tensor.length = fread(tensor.bytes, 1, (size_t)size, file) * 8 / (size_t)format->bits;
    fclose(file);
    return tensor;
}

static Tensor read_input(const char *path, const Format *format) {
    Tensor tensor = read_tensor(path, format);
    if (!tensor.bytes) fail("cannot read", path);
    return tensor;
}

static void write_tensor(const char *path, const Tensor *tensor) {
    size_t size = bytes_for(tensor->format, tensor->length);
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(tensor->bytes, 1, size, file) != size || fclose(file))
        fail("cannot write", path);
}

static void read_options(Launch *launch, char **arguments) {
    for (; *arguments; arguments += 2) {
        const char *option = arguments[0], *value = arguments[1];
        if (!strcmp(option, "--list-bugs")) {
            list_bugs();
            exit(0);
        }
        if (!value) fail(option, USAGE);
        else if (!strcmp(option, "--cores")) launch->cores = number(value);
        else if (!strcmp(option, "--tile")) launch->tile = number(value);
        else if (!strcmp(option, "--fill")) launch->fill = (uint8_t)number(value);
        else if (strcmp(option, "--bug")) fail(option, USAGE);
        else if (!plant_bug(value)) fail("--list-bugs has no such bug", value);
    }
    if (!launch->cores || !launch->tile) fail("--cores and --tile start at 1", USAGE);
}

static void read_settings(Launch *launch) {
    launch->op = setting("OPCHECK_OP", NULL);
    launch->product = setting("OPCHECK_PRODUCT", NULL);
    launch->count = number(setting("OPCHECK_COUNT", NULL));
    launch->round_mode = setting("OPCHECK_ROUND_MODE", "rint");
    launch->cmp_mode = setting("OPCHECK_CMP_MODE", "lt");
    launch->saturation = !strcmp(setting("OPCHECK_SATURATION", "false"), "true");
    if (!can_compute(launch->op)) fail("this program does not have the operator", launch->op);
}

static void read_inputs(Launch *launch) {
    const Format *format = format_named(setting("OPCHECK_DTYPE", NULL));
    launch->src0 = read_tensor("input/input_src.bin", format);
    if (launch->src0.bytes) return;
    launch->src0 = read_input("input/input_src0.bin", format);
    launch->src1 = read_input("input/input_src1.bin", format);
    if (!strcmp(launch->op, "Where"))
        launch->condition = read_input("input/input_condition.bin", &BOOL);
}

/* A case may give dst starting contents, to see that those past the count survive. */
static void prepare_output(Launch *launch) {
    const Format *format = launch->src0.format;
    if (!strcmp(setting("OPCHECK_DST_DTYPE", NULL), BOOL.name)) format = &BOOL;
    if (!strcmp(launch->op, "Compare")) format = &PACKED_BIT;
    launch->dst = read_tensor("input/input_dst.bin", format);
    if (launch->dst.bytes) return;
    launch->dst.length = number(setting("OPCHECK_LENGTH", NULL));
    launch->dst.bytes = allocate(bytes_for(format, launch->dst.length), launch->fill);
}

int main(int argc, char **argv) {
    static Launch launch = {.cores = 2, .tile = 2048};
    read_options(&launch, argv + (argc > 0));
    read_settings(&launch);
    read_inputs(&launch);
    prepare_output(&launch);
    run_kernel(&launch);
    write_tensor("output/output.bin", &launch.dst);
    return 0;
}
