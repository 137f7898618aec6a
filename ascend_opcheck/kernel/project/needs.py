"""A build that failed for want of a whole unit or library, said in one line."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager

from ascend_opcheck.device.rules import NotModelled
from ascend_opcheck.errors import OpcheckError

_NEEDS = {
    "the Cube unit": r"\b(?:matmul\w*|Matmul\w*|\w*MatmulTiling|TCubeTiling|Mmad\w*|"
    r"Fixpipe\w*|LoadData\w*|REGIST_MATMUL_OBJ|CubeFormat)",
    "SIMT": r"simt_api/|\bSimt\b|__simt_\w+|\b(?:threadIdx|LAUNCH_BOUND)\b",
    "one of the vendor's tiling libraries": r"\b(?:atvoss/|tiling/(?:broadcast|reduce|elewise)/|"
    r"Get\w+TmpSize|\w+BaseTiling|TilingBaseClass|Ops::Base|opbase_export|"
    r"(?:SoftMax|LogSoftMax|LayerNorm|RmsNorm|Top[kK]|Pad|UnPad)\w*Tiling(?:Func)?\b)",
}


@contextmanager
def naming_what_is_needed() -> Iterator[None]:
    try:
        yield
    except OpcheckError as error:
        first_line = error.cause.partition("\n")[0]
        if re.search(r"not.(?:modelled|declared|been declared|name a|a member|find)", first_line):
            for need, pattern in _NEEDS.items():
                if found := re.search(pattern, first_line):
                    raise NotModelled(
                        f"the project needs {need} ({found[0]}), which",
                        "test it on a device with --exec",
                        error.location,
                    ) from None
        raise
