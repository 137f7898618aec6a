"""A test harness and golden-data generator for Ascend C operators.

The names in `__all__` are the whole public API; docs/python.md describes them.
"""

from ascend_opcheck.version import __version__

# Not imported from `typing`: under `python -m`, the current folder is still on the import path.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ascend_opcheck.api import (
        Case,
        CaseResult,
        Comparison,
        Device,
        DeviceError,
        OpcheckError,
        Tolerance,
        assert_matches,
        compare,
        load_cases,
        operator,
        run_case,
        run_cases,
    )

__all__ = [
    "Case",
    "CaseResult",
    "Comparison",
    "Device",
    "DeviceError",
    "OpcheckError",
    "Tolerance",
    "__version__",
    "assert_matches",
    "compare",
    "load_cases",
    "operator",
    "run_case",
    "run_cases",
]


def __getattr__(name: str) -> "Any":
    """Import on first use, so that the CLI and the pytest plugin start quickly."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    import ascend_opcheck.api

    return getattr(ascend_opcheck.api, name)
