"""The entries of the API table, by family. Each module lists its own in `DECLARATIONS`."""
