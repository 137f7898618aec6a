"""YAML to validated, expanded cases; their input streams; and what the model makes of them."""
