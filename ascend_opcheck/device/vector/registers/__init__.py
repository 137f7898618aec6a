"""The Reg API of arch 3510: vector registers, mask registers and the calls on them."""
