"""A compiler's pages of messages to the one error that the user can act on."""

from __future__ import annotations

import re

from ascend_opcheck.device.rules import NotModelled
from ascend_opcheck.errors import Location, OpcheckError
from ascend_opcheck.kernel.places import CASE_ARGUMENTS, is_users_file, shown_place, source_line

_PLACED = re.compile(r"^(?P<file>.+?):(?P<line>\d+):(?:\d+:)? +(?P<text>.*)$", re.M)
_ERROR = re.compile(r"(?:fatal )?error: (.*)")
_MISSING_FILE = re.compile(r"(.+): No such file or directory|'(.+)' file not found")
_UNDEFINED = re.compile(r"undefined (?:reference to [`']|symbol: )([^\n']+)")
# How g++ and clang++ say that a name is unknown.
_UNKNOWN_NAME = [
    re.compile(pattern)
    for pattern in (
        r"'(?P<name>\w+)' is not a member of '(?P<owner>[^']+)'",
        r"'(?P<name>\w+)' in namespace '(?P<owner>[^']+)' does not name",
        r"'(?:class |struct |const class )?(?P<owner>[^']+)'(?: \{aka [^}]*\})? has no member "
        r"named '(?P<name>\w+)'",
        r"no (?:member|type|template) named '(?P<name>\w+)' in (?:namespace )?'(?P<owner>[^']+)'",
        r"'(?:(?P<owner>[\w:]+)::)?(?P<name>\w+)' (?:was not declared|has not been declared|"
        r"does not name a)",
        r"(?:undeclared identifier|unknown type name|no template named) '(?P<name>\w+)'",
        r"no arguments to '(?P<name>\w+)' that depend",
    )
]
_ODD_CHARACTER = re.compile(
    r"stray|unexpected character|non-ASCII|not allowed in an identifier|extended char|UTF-16"
)
# g++ may take one of these as part of the name or number before it, and complain of that.
_FULL_WIDTH = re.compile("[\\uff01-\\uff5e]")
_VENDOR_FOLDERS = re.compile(
    r"(lib|adv_api|basic_api|c_api|simt_api|tensor_api|tiling|register|aclnn|acl|op_kernel|atvoss|"
    r"kernel_tiling|graph|exe_graph|op_common|op_host|platform|util|opdev)/|kernel_operator\w*\.h"
)
_CPU_DEBUG_HEADERS = ("tikicpulib.h", "cpu_debug_launch.h")
_VENDOR_WORD = re.compile(r"[A-Z]\w*[a-z]\w*|(asc_|acl|ACL_|__simt|__c[abc]__|__cbuf__)\w*")
# The device compiler's own functions, such as vadd and copy_gm_to_ubuf, look like a user's names.
_INTRINSIC = re.compile(
    r"v(add|sub|mul|div|max|min|abs|exp|ln|sqrt|rsqrt|rec|relu|not|and|or|sel|shl|shr|axpy|brcb|"
    r"cg?(add|max|min)|transpose)s?|vector_dup|"
    r"(vconv_|vcmp|vgather|vreduce|scatter_vnchwconv|copy_(gm|ubuf|cbuf|matrix)_|ffts_)\w*|"
    r"wait_flag_dev|get_max_min_cnt|get_para_base|set_va_reg_sb|VA[0-7]"
)


def missing_header(messages: str) -> str | None:
    error = _ERROR.search(messages)
    missing = _MISSING_FILE.search(error[1] if error else messages)
    return missing and (missing[1] or missing[2])


def explain(messages: str, fallback: Location) -> OpcheckError:
    """`fallback` is the place for an error in no file of the user's, such as the linker's."""
    lines = list(_PLACED.finditer(messages))
    errors = [line for line in lines if _ERROR.match(line["text"])]
    # g++ takes `void f(Unknown x)` for a variable, and names the unknown type only afterwards.
    if len(errors) > 1 and errors[0]["text"].endswith("declared void"):
        del errors[0]
    first = errors[0] if errors else None
    if first is None:
        if "__gxx_personality" in messages:
            return OpcheckError(
                "CXX names a C compiler, which does not link C++", "set CXX to g++ or clang++"
            )
        if undefined := _UNDEFINED.search(messages):
            return OpcheckError(
                f"{undefined[1]} is declared, but defined nowhere",
                "define it in the kernel's file, or in one that it includes",
                fallback,
            )
        last = messages.strip().splitlines()[-1:] or ["it gave no reason"]
        return OpcheckError(
            f"the compiler failed: {last[0]}", "check that it works by hand", fallback
        )
    text = _ERROR.sub(r"\1", first["text"], count=1)
    # An error inside one of our templates belongs to the user's line that led there.
    users = [line for line in (first, *lines) if is_users_file(line["file"])]
    place = shown_place(users[0]["file"], int(users[0]["line"])) if users else fallback
    if CASE_ARGUMENTS in messages and not _passes_through_user(lines):
        return _key_does_not_fit(text, fallback)
    if header := missing_header(text):
        if header in _CPU_DEBUG_HEADERS:
            fix = "leave ASCENDC_CPU_DEBUG undefined: opcheck builds the code meant for a device"
            return NotModelled(f"the vendor's CPU mode, {header},", fix, place)
        if _VENDOR_FOLDERS.match(header):
            return NotModelled(f"the header {header}", location=place)
        return OpcheckError(
            f"cannot find the header {header}",
            "name its folder under the kernel's `include`, or give `opcheck launch` -I FOLDER",
            place,
        )
    if unknown := _unmodelled_name(text, place):
        return unknown
    quoted = source_line(place) if users else None
    cause = f"does not compile: {text}" + (f"\n  | {quoted}" if quoted else "")
    return OpcheckError(cause, _fix(text, quoted or ""), place)


def _passes_through_user(lines: list[re.Match[str]]) -> bool:
    """Whether the error, or a template call that led to it, is in a file of the user's."""
    return any(
        is_users_file(line["file"])
        and (not line["text"].startswith("note:") or "requested here" in line["text"])
        for line in lines
    )


def _key_does_not_fit(text: str, place: Location) -> OpcheckError:
    """For an error in the main() that is made from a case's `kernel` key."""
    # How g++ and clang++ say that `auto kernel = &name<...>` names no single function.
    if "'auto'" in text:
        return OpcheckError(
            "the template arguments under `entry` do not fit the kernel",
            "give a type or a number for each of its template parameters, in their order",
            place,
        )
    return OpcheckError(
        f"the `kernel` key does not fit the source: {text}",
        "compare each struct under `args`, and its fields, with the declarations in the source",
        place,
    )


def _unmodelled_name(text: str, place: Location) -> NotModelled | None:
    found = next(filter(None, (pattern.search(text) for pattern in _UNKNOWN_NAME)), None)
    if found is None:
        return None
    name, owner = found["name"], found.groupdict().get("owner")
    guess = re.search(r"did you mean [^?]*\?", text)
    hint = f"{guess[0]} If not, " if guess else ""
    if owner and re.match(r"(AscendC|opcheck|ge|gert|fe|Ops|platform_ascendc)\b", owner):
        short = re.sub(r"<.*|^AscendC(::)?", "", owner).removeprefix("AscendC::")
        what = f"{short}::{name}" if short else name
        return NotModelled(what, hint + NotModelled.advice, place)
    if not owner and (_VENDOR_WORD.fullmatch(name) or _INTRINSIC.fullmatch(name)):
        return NotModelled(
            name, f"{hint}{NotModelled.advice}. If the name is your own, declare it first", place
        )
    return None


def _fix(text: str, line: str) -> str:
    if "no_tiling_struct_is_registered" in text:
        return "register the struct with REGISTER_TILING_DATA_CLASS or REGISTER_TILING_DEFAULT"
    if "'TILING_KEY_VAR'" in text:
        return "name the project's folder, or give the key under `defines`: {TILING_KEY_VAR: 1}"
    if re.search(r"'DTYPE_\w+'", text):
        return "give the macro under the kernel's `defines`, as in {DTYPE_X: T}"
    if _ODD_CHARACTER.search(text) or _FULL_WIDTH.search(line.partition("//")[0]):
        return "replace the full-width or invisible character, and save the file as UTF-8"
    return "mend that line; if the vendor's compiler accepts it, try CXX=clang++"
