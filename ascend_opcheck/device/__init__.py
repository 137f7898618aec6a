"""A model of the Ascend vector unit, built from public documentation and not from an NPU."""
