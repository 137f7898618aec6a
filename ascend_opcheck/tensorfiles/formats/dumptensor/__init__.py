"""Logs with DumpTensor output: `log` finds the records, and `body` checks their values."""
