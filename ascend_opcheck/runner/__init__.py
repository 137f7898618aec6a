"""Cases to results on a back end; files to comparisons; faults planted in cases."""
