"""The vendor's API as one table of prototypes, which snippets and kernels both call through."""
