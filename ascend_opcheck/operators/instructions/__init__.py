"""The references of the built-in operators, each of which is one vector instruction."""
