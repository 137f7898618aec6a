"""Many small calls on the model, as a kernel makes them: `python small_calls.py DST CALLS`.

Each is a float Add of 2,048 elements. DST is `z`, or `x` to add in place.
"""

import sys

import numpy as np

from ascend_opcheck import Device

LENGTH = 2048


def main(destination: str, calls: str) -> None:
    device = Device("atlas-a2")
    values = np.random.default_rng(0).uniform(-100, 100, LENGTH).astype(np.float32)
    for name in ("x", "y", "z"):
        device.write(name, values)
    statement = f"Add({destination}, x, y, {LENGTH});"
    for _ in range(int(calls)):
        device.run(statement)


if __name__ == "__main__":
    main(*sys.argv[1:])
