"""The vector unit: instructions, masks, registers, and the executor that they share."""
