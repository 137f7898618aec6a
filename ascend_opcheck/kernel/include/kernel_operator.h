// The Ascend C API for opcheck's model of the device. It is not the vendor's header.
//
// Nothing here computes a result. Each call becomes a message to the model, which runs in Python.
// There is no guard, so that a kernel's own inclusion sees the macros that it has defined by then.

#include "opcheck/keywords.h"
#include "opcheck/scalars.h"
#include "opcheck/message.h"

// Generated from the API table: enums, parameter structs and constants.
#include "opcheck/generated_types.h"

#include "opcheck/tensors.h"
#include "opcheck/queues.h"
#include "opcheck/scalar_memory.h"
#include "opcheck/registers.h"
#include "opcheck/broadcast.h"
#include "opcheck/nd_copy.h"
#include "opcheck/slice_copy.h"

// Generated from the API table: every function that only passes its arguments on.
#include "opcheck/generated_calls.h"

#include "opcheck/int4.h"
#include "opcheck/rearranging.h"
#include "opcheck/high_level.h"
#include "opcheck/standard_library.h"
#include "opcheck/utilities.h"
#include "opcheck/tiling.h"
#include "opcheck/debug.h"
#include "opcheck/dumps.h"
#include "opcheck/launch.h"

#if defined(ASCENDC_DUMP) && ASCENDC_DUMP == 0 && !defined(OPCHECK_PRINTING_IS_OFF)
#define OPCHECK_PRINTING_IS_OFF
static const bool opcheckKernelsPrint = opcheck::kernelsPrint = false;
#endif
