"""A source file to a program that talks to the model, through a cache."""
