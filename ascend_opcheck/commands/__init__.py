"""The work of each command other than `run`, without its options or its printing."""
