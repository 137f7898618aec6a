// What the host tells the kernel. Both sides include this file.
#pragma once

#include <cstdint>

#include "ascendc/host_api/tiling/template_argument.h"

struct GeluCustomTilingData {
    uint64_t total;
    // Elements for each block. The last block may get fewer.
    uint64_t share;
    // Elements in the Unified Buffer at a time.
    uint32_t tile;
    uint32_t scratchBytes;
};

// The kernel's template parameters. The tiling key chooses their values.
ASCENDC_TPL_ARGS_DECL(GeluCustom,
    ASCENDC_TPL_DATATYPE_DECL(T, C_DT_FLOAT16, C_DT_FLOAT),
    ASCENDC_TPL_BOOL_DECL(USES_TANH, 0, 1));

ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(
    ASCENDC_TPL_DATATYPE_SEL(T, C_DT_FLOAT16, C_DT_FLOAT),
    ASCENDC_TPL_BOOL_SEL(USES_TANH, 0, 1)));
