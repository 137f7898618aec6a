// Template tiling keys, in a kernel. The two macros leave their arguments in the preprocessed text,
// where kernel/project/template_keys.py reads them. The compiler never sees them.
#pragma once

#include "opcheck/template_constants.h"

#define ASCENDC_TPL_ARGS_DECL(name, ...) __opcheck_note__ parameters __VA_ARGS__ __opcheck_end__
#define ASCENDC_TPL_SEL(...) __opcheck_note__ selections __VA_ARGS__ __opcheck_end__
