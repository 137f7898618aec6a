"""The high-level APIs, which the vendor builds from many instructions and the model as one."""
