"""Chunks to a verdict."""
