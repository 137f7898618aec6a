"""The golden store: case folders and manifests on disk."""
