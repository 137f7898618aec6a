"""What one kernel may ask for. docs/kernels.md states these."""

MOST_BLOCKS = 65535
MOST_GLOBAL_BYTES = 1 << 32
"""In all allocations together."""
MOST_ALLOCATIONS = 500
MOST_TRACE_STEPS = 100_000
