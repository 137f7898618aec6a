"""Fuzzes one tensor file reader with atheris: any input may raise only OpcheckError.

python fuzz/fuzz_tensorfiles.py dumptensor -max_total_time=120
"""

import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "tensorfiles"))

import tensor_samples

with atheris.instrument_imports(include=["ascend_opcheck", "zipfile"]):
    from ascend_opcheck.errors import OpcheckError
    from ascend_opcheck.numerics.dtypes import ALL_DTYPES
    from ascend_opcheck.tensorfiles import (  # noqa: F401 (the lazy imports need instrumenting)
        list_records,
        number_parser,
        open_tensor,
    )
    from ascend_opcheck.tensorfiles.formats.dumptensor import log  # noqa: F401

ELEMENTS_READ = 4096


def exercise(path: Path, file_format: str, data: bytes) -> None:
    if file_format == "pt" and not data.startswith(b"PK"):
        data = tensor_samples.pt_around(data)  # Else the checksum would shield the pickle.
    path.write_bytes(data)
    dtype = ALL_DTYPES[len(data) % len(ALL_DTYPES)] if file_format == "text" else None
    with suppress(OpcheckError):
        open_tensor(path, dtype=dtype, record="core=all,loop=all" if len(data) % 2 else None)
    with suppress(OpcheckError):
        for record in list_records(path, dtype=dtype, file_format=file_format)[:8]:
            source = record.open()
            count = min(source.count, ELEMENTS_READ)
            bits = source.read(0, count)
            assert (bits.size, bits.dtype) == (count, source.dtype.storage)
            assert all(end.size == count for end in source.read_bounds(0, count) or ())


def main() -> None:
    if len(sys.argv) < 2 or sys.argv[1] not in tensor_samples.SEEDS:
        sys.exit(f"usage: {sys.argv[0]} {'|'.join(tensor_samples.SEEDS)} [libFuzzer options]")
    file_format = sys.argv[1]
    folder = Path(tempfile.mkdtemp(prefix=f"fuzz-{file_format}-"))
    corpus = folder / "corpus"
    for index, seed in enumerate(tensor_samples.SEEDS[file_format]):
        tensor_samples.written(corpus, seed, f"seed{index}")
    options = [f"-artifact_prefix={folder}/", "-timeout=10", *sys.argv[2:]]
    atheris.Setup(
        [sys.argv[0], str(corpus), *options],
        lambda data: exercise(folder / "input", file_format, data),
    )
    atheris.Fuzz()


if __name__ == "__main__":
    main()
