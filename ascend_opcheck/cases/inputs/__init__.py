"""The input streams. Their bytes are part of case format version 1."""
