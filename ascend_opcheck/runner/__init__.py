"""Cases to results: the expected values, the one judge, and the schedule."""
