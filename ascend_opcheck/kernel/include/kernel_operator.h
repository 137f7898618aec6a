// The Ascend C API for opcheck's model of the device. It is not the vendor's header.
//
// Nothing here computes a result. Each call becomes a message to the model, which runs in Python.
#pragma once

#include "opcheck/keywords.h"
#include "opcheck/scalars.h"
#include "opcheck/message.h"

// Generated from the API table: enums, parameter structs and constants.
#include "opcheck/generated_types.h"

#include "opcheck/tensors.h"
#include "opcheck/queues.h"
#include "opcheck/registers.h"
#include "opcheck/broadcast.h"

// Generated from the API table: every function that only passes its arguments on.
#include "opcheck/generated_calls.h"

#include "opcheck/rearranging.h"
#include "opcheck/utilities.h"
#include "opcheck/debug.h"
#include "opcheck/launch.h"
