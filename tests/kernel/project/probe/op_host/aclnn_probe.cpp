// A wrapper for callers. It needs the toolkit, and must be left out of the build.
#include "opdev/make_op_executor.h"
