"""Any program runs, or raises OpcheckError with a place, or breaks a device rule.

Run from the repository: python fuzz/fuzz_program.py /tmp/corpus -max_total_time=240
"""

import struct
import sys
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

with atheris.instrument_imports(include=["ascend_opcheck.snippet"]):
    from snippet.specimens import SPECIMENS, mutated, run_specimen

    from ascend_opcheck.device.rules import DeviceError
    from ascend_opcheck.errors import OpcheckError
    from ascend_opcheck.snippet.interpreter import machine

machine.MAX_STEPS = 5_000  # Endless loops are common here, and all alike.


def run_one(data: bytes) -> None:
    """The first byte picks raw text or a specimen; the rest is that text, or edits to make."""
    if not data:
        return
    choice, rest = data[0] % (len(SPECIMENS) + 1), data[1:]
    if choice == len(SPECIMENS):
        text = rest.decode("utf-8", "replace")
    else:
        text = mutated(SPECIMENS[choice], struct.iter_unpack("<HBH", rest[: len(rest) // 5 * 5]))
    try:
        run_specimen(text, "atlas-a2" if data[0] >= 240 else "atlas-350")
    except OpcheckError as error:
        assert error.location and error.fix, text
    except DeviceError:
        pass
    except Exception:
        print(text, file=sys.stderr)
        raise


if __name__ == "__main__":
    atheris.Setup(sys.argv, run_one)
    atheris.Fuzz()
