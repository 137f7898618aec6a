"""A case file's YAML to checked values, each with its place in the file."""
