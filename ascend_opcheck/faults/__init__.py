"""Known kernel faults: how each changes a result, and which of them fit a failure."""
