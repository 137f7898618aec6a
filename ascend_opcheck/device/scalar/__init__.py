"""The scalar unit: its loads and stores, its cache, and the loops that poll global memory."""
