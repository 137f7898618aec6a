"""Memories, the one door to them, and the checks that watch it."""
