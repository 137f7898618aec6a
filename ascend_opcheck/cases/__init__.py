"""Case files to cases that are ready to run."""
