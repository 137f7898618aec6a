"""The copies between global memory and the buffer, and within the buffer."""
