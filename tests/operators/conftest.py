import sys

import pytest

from ascend_opcheck.operators import registry


@pytest.fixture(autouse=True)
def _no_operator_stays_registered(monkeypatch):
    monkeypatch.setattr(registry, "_plugins", {})
    monkeypatch.setattr(sys, "path", list(sys.path))
