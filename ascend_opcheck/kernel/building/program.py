"""The steps from source files to a program.

Each source is preprocessed on every run, which takes a few hundredths of a second, and the cache
goes by that text. So an edited header, a new one earlier on the search path, another define or
another compiler can never find a stale program.
"""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ascend_opcheck.device.products import Arch, Product
from ascend_opcheck.errors import Location, OpcheckError, file_error
from ascend_opcheck.kernel.building.cache import cached, digest_of, scratch_folder
from ascend_opcheck.kernel.building.compiler import (
    Compiler,
    CompilerFailed,
    find_compiler,
    side_by_side,
)
from ascend_opcheck.kernel.building.diagnostics import explain, missing_header
from ascend_opcheck.kernel.building.header import cpp_type, generated_headers
from ascend_opcheck.kernel.building.source_text import as_host_cpp, drop_our_bfloat16_if_redeclared
from ascend_opcheck.kernel.places import PACKAGE_FOLDER
from ascend_opcheck.kernel.request import Word
from ascend_opcheck.numerics.dtypes import DType

INCLUDE_FOLDER = PACKAGE_FOLDER / "include"
RUNTIME_FOLDER = PACKAGE_FOLDER / "runtime"
MOST_SOURCE_BYTES = 16 << 20
_PART_OF_THE_API = re.compile(r"(lib|adv_api|basic_api|impl)/(?!.*(?:matmul|conv))[\w/]+\.h")
_COMMENT_HIDES_CODE = re.compile(rb"//[^\n]{0,500}[\x81-\xfe]\\\r?\n[ \t]*[^\s/]")
_MACROS = {
    Arch.V3510: "__NPU_ARCH__=3510 __CCE_AICORE__=310 __DAV_C310__ __DAV_C310_VEC__ __DAV_VEC__",
    Arch.V2201: "__NPU_ARCH__=2201 __CCE_AICORE__=220 __DAV_C220_VEC__ __DAV_VEC__",
    Arch.V3002: "__NPU_ARCH__=3002 __CCE_AICORE__=300 __DAV_M300__",
    Arch.V2002: "__NPU_ARCH__=2002 __CCE_AICORE__=200 __DAV_M200__",
    Arch.VECTOR_CORE: "__NPU_ARCH__=2002 __CCE_AICORE__=200 __DAV_M200_VEC__",
    Arch.V1001: "__NPU_ARCH__=1001 __CCE_AICORE__=100 __DAV_C100__",
}
_WITHOUT_BFLOAT16 = (Arch.V2002, Arch.VECTOR_CORE, Arch.V1001)
# Unoptimised, so that every raw access happens and has its own line. Floats are not contracted, so
# scalar code gives the same bits on x86-64 and aarch64.
_KERNEL_FLAGS = (
    *("-O0", "-g1", "-gdwarf-4", "-fno-pie", "-fsanitize=thread", "-fno-builtin"),
    *("-fwrapv", "-fno-strict-aliasing", "-ffp-contract=off", "-fsigned-char"),
)
# Each compiler hides some accesses from the hooks of runtime/raw_access.cpp, unless it is told not
# to: clang++ the load of `*p += 1`, and g++ a class, such as half, that a call takes or returns.
# The other flag of each is for runtime/array_bounds.cpp.
_CLANG_FLAGS = ("-mllvm", "-tsan-instrument-read-before-write", "-fsanitize=array-bounds")
_GCC_FLAGS = ("-fno-elide-constructors", "-fsanitize=bounds")
_RUNTIME_FLAGS = ("-O1", "-fno-pie", "-fno-builtin", "-U_FORTIFY_SOURCE", "-fno-exceptions")
_WRAPPED = ("memcpy", "memmove", "memset", "printf")


@dataclass(frozen=True)
class BuildOptions:
    """What the preprocessor is told."""

    product: Product
    defines: Sequence[tuple[str, Word]] = ()
    include: Sequence[Path] = ()


def word_text(word: Word) -> str:
    return cpp_type(word) if isinstance(word, DType) else str(word)


def preprocess(file: Path, options: BuildOptions) -> str:
    compiler = find_compiler()
    check_source(file)
    flags = [
        *(f"-D{macro}" for macro in _MACROS[options.product.arch].split()),
        f"-DOPCHECK_BUFFER_BYTES={options.product.buffer_bytes}",
        *(f"-D{name}={word_text(value)}" for name, value in options.defines),
        *(f"-I{folder.absolute()}" for folder in options.include),
        *(f"-I{folder}" for folder in (INCLUDE_FOLDER, folder_of_headers(generated_headers()))),
        *("-include", "kernel_operator.h", "-E", "-x", "c++"),
    ]
    command = [compiler.standard, *compiler.leniency, *flags, str(file.absolute())]
    with scratch_folder() as scratch:
        while True:
            try:
                text = os.fsdecode(compiler.run(command, scratch))
                break
            except CompilerFailed as failure:
                header = missing_header(failure.messages) or ""
                # kernel_operator.h has all that is modelled, and the rest is refused by name later.
                stand_in = _PART_OF_THE_API.fullmatch(header) and folder_of_headers({header: ""})
                if not stand_in or f"-I{stand_in}" in command:
                    raise explain(failure.messages, Location(str(file))) from None
                command.append(f"-I{stand_in}")
    if options.product.arch in _WITHOUT_BFLOAT16:
        return drop_our_bfloat16_if_redeclared(text)
    return text


def check_source(file: Path) -> None:
    try:
        if not file.is_file():
            file.stat()
            raise OpcheckError("this is not a file", "name a C++ source", Location(str(file)))
        with file.open("rb") as stream:
            start = stream.read(MOST_SOURCE_BYTES + 1)
    except OSError as error:
        raise file_error(error, file) from None
    if len(start) > MOST_SOURCE_BYTES:
        raise OpcheckError(
            f"a source may have at most {MOST_SOURCE_BYTES >> 20} MiB",
            "split it",
            Location(str(file)),
        )
    if b"\0" in start:
        raise OpcheckError(
            "this is not text that a compiler reads; it may be UTF-16, or a built file",
            "name a C++ source, saved as UTF-8",
            Location(str(file)),
        )
    if comment := _COMMENT_HIDES_CODE.search(start):
        raise OpcheckError(
            "this comment ends in a backslash, or in a GBK character whose second byte is one, so "
            "a compiler takes the next line for part of the comment",
            "save the file as UTF-8, or end the comment with a full stop",
            Location(str(file), start.count(b"\n", 0, comment.start()) + 1),
        )


def build(texts: Sequence[str], place: Location, linked: Sequence[Path] = ()) -> Path:
    """The program made of these preprocessed sources, and of `linked` objects from the cache.

    `place` is for errors that have no other.
    """
    compiler = find_compiler()
    runtime = sorted(RUNTIME_FOLDER.iterdir())
    ours = [path.read_bytes() for path in (*runtime, *sorted(INCLUDE_FOLDER.rglob("*.h")))]
    runtime_digest = digest_of(compiler.identity, *_RUNTIME_FLAGS, *ours)

    def make(program: Path) -> None:
        # The runtime is built once for each compiler, beside the first kernel.
        jobs = [partial(cached, f"runtime-{runtime_digest}", partial(_build_runtime, compiler))]
        for index, text in enumerate(texts):
            jobs.append(partial(_compile, compiler, text, program.with_name(f"{index}.ii")))
        runtime_folder, *objects = side_by_side(jobs, threads=2)
        objects += [*sorted(runtime_folder.iterdir()), *linked]
        wraps = [f"-Wl,--wrap={name}" for name in _WRAPPED]
        compiler.run([*objects, "-no-pie", "-pthread", *wraps, "-o", program], program.parent)

    linked_names = [each.name for each in linked]
    digest = digest_of(runtime_digest, *_kernel_flags(compiler), *texts, *linked_names)
    try:
        return cached(f"program-{digest}", make)
    except CompilerFailed as failure:
        raise explain(failure.messages, place) from None


def _compile(compiler: Compiler, text: str, source: Path) -> Path:
    source.write_bytes(os.fsencode(as_host_cpp(text)))
    output = source.with_suffix(".o")
    compiler.run([*_kernel_flags(compiler), "-c", source, "-o", output], source.parent)
    return output


def _kernel_flags(compiler: Compiler) -> list[str]:
    own_flags = _CLANG_FLAGS if compiler.is_clang else _GCC_FLAGS
    return [compiler.standard, *compiler.leniency, *_KERNEL_FLAGS, *own_flags]


def _build_runtime(compiler: Compiler, folder: Path) -> None:
    folder.mkdir()
    for source in sorted(RUNTIME_FOLDER.glob("*.cpp")):
        flags = [compiler.standard, *_RUNTIME_FLAGS, f"-I{INCLUDE_FOLDER}"]
        compiler.run([*flags, "-c", source, "-o", folder / f"{source.stem}.o"], folder.parent)


def folder_of_headers(headers: Mapping[str, str]) -> Path:
    """`headers` are texts, by their paths below the folder."""

    def write(folder: Path) -> None:
        folder.mkdir()
        for name, text in headers.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, encoding="utf-8")

    return cached(f"include-{digest_of(*headers, *headers.values())}", write)
