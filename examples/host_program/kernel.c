/* The work as a kernel divides it (cores, tiles, repeats), and the bugs that misplace results. */
#include <stdlib.h>
#include <string.h>

#include "device.h"

static size_t smaller(size_t a, size_t b) { return a < b ? a : b; }
static size_t round_up(size_t n, size_t unit) { return (n + unit - 1) / unit * unit; }

static size_t lanes_per_repeat(const Launch *launch) {
    return REPEAT_BYTES / bytes_for(launch->src0.format, 1);
}

static void run_repeat(const Launch *launch, Tensor *buffer, size_t source, size_t at, size_t mask) {
    size_t per_block = BLOCK_BYTES / bytes_for(launch->src0.format, 1);
    size_t block_stride = bug == BLOCK_PATTERN ? 2 : 1;
    if (bug == LANES_MASKED) mask = smaller(mask, lanes_per_repeat(launch) / 2);
    for (size_t lane = 0; lane < mask; lane++) {
        size_t offset = lane / per_block * block_stride * per_block + lane % per_block;
        store(buffer, at + lane, compute(launch, source + at + offset));
    }
}

/* One call for the whole repeats, and one under a mask for what is left. */
static void compute_tile(const Launch *launch, Tensor *buffer, size_t source, size_t count) {
    size_t lanes = lanes_per_repeat(launch), repeats = count / lanes;
    size_t done = bug == REPEAT_OVERFLOW ? (uint8_t)repeats : repeats;
    if (bug == COUNTER_MODE) done = smaller(done, 1);
    for (size_t repeat = 0; repeat < done; repeat++)
        run_repeat(launch, buffer, source, repeat * lanes, lanes);
    run_repeat(launch, buffer, source, repeats * lanes, count % lanes);
}

static void copy_out(Tensor *dst, const Tensor *buffer, size_t start, size_t count) {
    size_t offset = bytes_for(dst->format, start), size = bytes_for(dst->format, count);
    if (bug == NOTHING_WRITTEN) return;
    if (bug == TAIL_UNWRITTEN) size -= size % BLOCK_BYTES;
    if (bug == OVERRUN) size = round_up(size, BLOCK_BYTES);
    size_t room = bytes_for(dst->format, dst->length) - offset;
    memcpy(dst->bytes + offset, buffer->bytes, smaller(size, room));
}

static void run_core(Launch *launch, size_t start, size_t count) {
    const Format *format = launch->dst.format;
    size_t tile = bug == REPEAT_OVERFLOW ? count : launch->tile;
    size_t source = bug == CHUNK_REPEATED ? 0 : start + (bug == SHIFTED);
    /* Like the Unified Buffer, it is not cleared between tiles. */
    Tensor buffer = {format, allocate(bytes_for(format, tile) + BLOCK_BYTES, launch->fill), tile};
    for (size_t done = 0; done < count; done += tile) {
        size_t now = smaller(tile, count - done);
        compute_tile(launch, &buffer, source + done, now);
        copy_out(&launch->dst, &buffer, start + done, now);
    }
    free(buffer.bytes);
}

void run_kernel(Launch *launch) {
    /* Shares and tiles start on a block of the result, so that no two copies share one. */
    size_t per_block = BLOCK_BYTES * 8 / (size_t)launch->dst.format->bits;
    size_t share = round_up((launch->count + launch->cores - 1) / launch->cores, per_block);
    launch->tile = round_up(launch->tile, per_block);
    for (size_t core = 0; core * share < launch->count; core++)
        if (bug != CHUNK_MISSING || core != 1)
            run_core(launch, core * share, smaller(share, launch->count - core * share));
}
