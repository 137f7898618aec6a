"""The part of C++ that snippets use, carried out statement by statement."""
