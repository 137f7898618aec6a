"""A project's op_host/ to its host program, with our headers in place of the toolkit's."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from ascend_opcheck.device.products import Arch, Product
from ascend_opcheck.errors import Location, OpcheckError
from ascend_opcheck.kernel.building.cache import cached, digest_of, scratch_folder
from ascend_opcheck.kernel.building.compiler import (
    Compiler,
    CompilerFailed,
    find_compiler,
    side_by_side,
)
from ascend_opcheck.kernel.building.diagnostics import explain
from ascend_opcheck.kernel.building.program import (
    INCLUDE_FOLDER,
    check_source,
    folder_of_headers,
    word_text,
)
from ascend_opcheck.kernel.places import PACKAGE_FOLDER
from ascend_opcheck.kernel.project.element_types import c_types_header, enums_header
from ascend_opcheck.kernel.project.library_tilings import kernel_tiling_header, tiling_data_header
from ascend_opcheck.kernel.project.member_names import show_members_function
from ascend_opcheck.kernel.request import KernelSource
from ascend_opcheck.parallel import available_cores

HOST_FOLDER = PACKAGE_FOLDER / "op_host"
# Unoptimised, so that a crash has its own line.
_FLAGS = ("-std=c++17", "-O0", "-g1", "-gdwarf-4", "-fno-pie", "-fwrapv", "-ffp-contract=off")
# Each header of ours, and the names under which projects include what it holds.
_TOOLKIT_NAMES = {
    "types": "graph/types.h graph/ge_error_codes.h graph/utils/type_utils.h graph/tensor.h "
    "graph/ascend_string.h exe_graph/runtime/shape.h exe_graph/runtime/storage_shape.h "
    "exe_graph/runtime/tensor.h",
    "secure": "securec.h",
    "platform": "tiling/platform/platform_ascendc.h platform/platform_ascendc.h "
    "platform/platform_info.h platform/platform_infos_def.h platform/soc_spec.h",
    "contexts": "register/op_impl_registry.h register/op_compile_info_base.h "
    "exe_graph/runtime/tiling_context.h exe_graph/runtime/tiling_parse_context.h "
    "exe_graph/runtime/infer_shape_context.h exe_graph/runtime/infer_datatype_context.h "
    "exe_graph/runtime/infer_shape_range_context.h runtime/infer_shape_context.h "
    "exe_graph/runtime/continuous_vector.h runtime/continuous_vector.h",
    "op_def": "register/op_def_registry.h register/op_def.h",
    "tiling_data": "register/tilingdata_base.h",
    "logging": "log/log.h op_common/log/log.h base/alog_pub.h base/err_msg.h "
    "opdev/op_log.h aclnn/opdev/op_log.h",
    "helpers": "util/math_util.h util/platform_util.h util/shape_util.h util/const_util.h "
    "op_host/util/math_util.h op_host/util/platform_util.h op_host/util/shape_util.h "
    "op_common/op_host/util/math_util.h op_common/op_host/util/platform_util.h "
    "op_common/op_host/util/shape_util.h op_host/tiling_base_util.h "
    "infershape_elewise_util.h op_host/infershape_elewise_util.h "
    "infershape_broadcast_util.h op_host/infershape_broadcast_util.h",
    "scratch_sizes": "tiling/tiling_api.h",
    "template_keys": "ascendc/host_api/tiling/template_argument.h tiling/template_argument.h",
    "template_constants": "graph/c_types.h",
}


def platform_numbers(product: Product) -> tuple[int, int, int, int]:
    """The members of fe::PlatFormInfos: architecture, vector cores, Cube cores and buffer bytes."""
    cores = product.usual_cores
    cube_cores = cores // 2 if product.arch in (Arch.V2201, Arch.V3510) else cores
    return int(product.arch.value[:4]), cores, cube_cores, product.buffer_bytes


def host_include_flags() -> list[str]:
    headers = {
        "opcheck/generated_enums.h": enums_header(),
        "opcheck/generated_c_types.h": c_types_header(),
        # Host code shares the struct's header with the kernel, and that may include this.
        "kernel_tiling/kernel_tiling.h": kernel_tiling_header(),
        "opcheck/generated_tiling_data.h": tiling_data_header(),
    }
    headers |= _under_toolkit_names(_TOOLKIT_NAMES)
    # Projects that include this one write these names without `std::`.
    headers["platform/platform_info.h"] += "using std::map, std::string, std::vector;\n"
    return [f"-I{folder}" for folder in (folder_of_headers(headers), HOST_FOLDER, INCLUDE_FOLDER)]


def sample_include_folders() -> list[Path]:
    """For a sample's main(), which may work out its tiling with the same classes and queries."""
    headers = _under_toolkit_names(("types", "secure", "platform", "tiling_data", "scratch_sizes"))
    headers["opcheck/generated_tiling_data.h"] = tiling_data_header()
    return [
        folder_of_headers({"opcheck/generated_enums.h": enums_header(), **headers}),
        HOST_FOLDER,
    ]


def _under_toolkit_names(our_headers: Iterable[str]) -> dict[str, str]:
    return {
        name: f'#include "opcheck/{ours}.h"\n'
        for ours in our_headers
        for name in _TOOLKIT_NAMES[ours].split()
    }


def build_host_program(source: KernelSource, files: Sequence[Path]) -> Path:
    """As with a kernel, the cache goes by the preprocessed text."""
    compiler, project = find_compiler(), source.file
    try:
        flags = [*_project_flags(source), *_precompiled_header_flags(compiler)]
        texts = [_preprocess(compiler, file, flags) for file in files]
        runtime = host_runtime(compiler)

        def make(program: Path) -> None:
            jobs = [
                partial(_compile, compiler, text, program.with_name(f"{index}.ii"))
                for index, text in enumerate(texts)
            ]
            objects = side_by_side(jobs, available_cores())
            # CMake puts the OpDef and the tiling in separate libraries, so both may define a
            # function from a header that they share.
            link = ["-no-pie", "-Wl,--allow-multiple-definition"]
            compiler.run([*objects, runtime, *link, "-o", program], program.parent)

        return cached(f"host-{digest_of(runtime.name, *texts)}", make)
    except CompilerFailed as failure:
        error = explain(failure.messages, Location(str(project / "op_host")))
        if re.search("undefined (reference|symbol)", failure.messages):
            fix = "define it under op_host/, or name its file under the kernel's `host_files`"
            raise OpcheckError(error.cause, fix, error.location) from None
        raise error from None


def preprocess_host_file(source: KernelSource, file: Path) -> str:
    try:
        return _preprocess(find_compiler(), file, _project_flags(source))
    except CompilerFailed as failure:
        raise explain(failure.messages, Location(str(file))) from None


def _project_flags(source: KernelSource) -> list[str]:
    folders = (source.file / "op_host", source.file / "op_kernel", *source.include)
    return [
        *(f"-D{name}={word_text(value)}" for name, value in source.defines),
        *(f"-I{folder.absolute()}" for folder in folders),
        *host_include_flags(),
    ]


def _precompiled_header_flags(compiler: Compiler) -> list[str]:
    """The standard headers are most of each file. g++ can skip them even when it preprocesses."""
    if compiler.is_clang:
        return []
    header = HOST_FOLDER / "opcheck" / "standard.h"

    def make(folder: Path) -> None:
        folder.mkdir()
        copy = shutil.copy(header, folder)
        compiler.run([*_FLAGS, *compiler.leniency, "-x", "c++-header", copy], folder.parent)

    folder = cached(f"standard-{digest_of(compiler.identity, *_FLAGS, header.read_bytes())}", make)
    return ["-fpch-preprocess", "-include", str(folder / header.name)]


def _preprocess(compiler: Compiler, file: Path, flags: Sequence[str]) -> str:
    check_source(file)
    with scratch_folder() as scratch:
        command = [*_FLAGS, *compiler.leniency, *flags, "-E", "-x", "c++", str(file.absolute())]
        return os.fsdecode(compiler.run(command, scratch))


def _compile(compiler: Compiler, text: str, source: Path) -> Path:
    source.write_bytes(os.fsencode(text + show_members_function(text)))
    output = source.with_suffix(".o")
    compiler.run([*_FLAGS, *compiler.leniency, "-c", source, "-o", output], source.parent)
    return output


def host_runtime(compiler: Compiler) -> Path:
    """Our part of every host program. Its files compile as one, as most of the time is headers."""
    ours = [path.read_bytes() for path in sorted(HOST_FOLDER.rglob("*.*"))]
    # The folder counts, as it is by their paths that a crash's frames are known to be ours.
    digest = digest_of(compiler.identity, str(HOST_FOLDER), *_FLAGS, enums_header(), *ours)

    def make(output: Path) -> None:
        files = [flag for file in sorted(HOST_FOLDER.glob("*.cpp")) for flag in ("-include", file)]
        arguments = [
            *_FLAGS,
            *compiler.leniency,
            *_precompiled_header_flags(compiler),
            *host_include_flags(),
            *files,
            "-c",
            "-x",
            "c++",
            os.devnull,
        ]
        compiler.run([*map(str, arguments), "-o", output], output.parent)

    return cached(f"hostruntime-{digest}", make)
