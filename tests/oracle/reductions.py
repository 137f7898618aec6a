"""Sums of bit patterns, one exact addition at a time."""

from oracle.meaning import Oracle


def tree_sum(patterns, dtype, product="atlas-350", **behaviour):
    """The sum of the two halves' sums. The length is a power of two."""
    add = Oracle("Add", dtype, product=product, **behaviour)

    def total(part):
        middle = len(part) // 2
        return add(total(part[:middle]), total(part[middle:])) if middle else part[0]

    return total([int(pattern) for pattern in patterns])
