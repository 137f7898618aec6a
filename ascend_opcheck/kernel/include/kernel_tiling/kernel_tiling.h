// The vendor's file holds the tiling structs of Matmul and its kind, which are not modelled. Most
// kernels include it without using them.
#pragma once

#include "kernel_operator.h"
