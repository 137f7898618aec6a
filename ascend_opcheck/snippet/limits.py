"""Bounds that keep a runaway program from hanging a test run."""

MAX_CHARACTERS = 100_000
MAX_TOKENS = 50_000
MAX_NESTING = 100
MAX_CALL_DEPTH = 32
MAX_ARRAY_LENGTH = 4096
MAX_STEPS = 3_000_000

# A step is one statement or operator. Slower work counts for more, so that the limit bounds time.
SLOW_OPERATION_STEPS = 4
CALL_STEPS = 50
ELEMENTS_PER_STEP = 16
