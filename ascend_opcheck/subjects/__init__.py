"""The things that can be under test. Each maps a case's inputs to outputs and notices."""
