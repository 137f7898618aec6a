"""Paths to case files, and the selection of cases from them."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from ascend_opcheck.cases.case import Case, CaseFile
from ascend_opcheck.cases.expand.cases import expand
from ascend_opcheck.cases.file.kernel import NO_OVERRIDES, KernelOverrides
from ascend_opcheck.cases.file.keys import MAX_CASES
from ascend_opcheck.cases.file.nodes import Node, read_tree
from ascend_opcheck.cases.file.spec import Spec
from ascend_opcheck.cases.file.text import CaseText
from ascend_opcheck.cases.layout import fold
from ascend_opcheck.device.products import Product
from ascend_opcheck.errors import Location, OpcheckError, quote, suggest
from ascend_opcheck.folders import find_case_files, require_utf8_names

_MOST_IDS_TO_SUGGEST_FROM = 5000
_LONGEST_ID = 255
_Name = TypeVar("_Name", str, tuple[str, str])


def load_file(
    path: Path, product: Product | None = None, overrides: KernelOverrides = NO_OVERRIDES
) -> CaseFile:
    return load_text(CaseText.read(path), product, overrides)


def load_text(
    source: CaseText, product: Product | None = None, overrides: KernelOverrides = NO_OVERRIDES
) -> CaseFile:
    path = source.path
    try:
        root = read_tree(source)
        defaults = Spec.parse(root)
        listed = root.mapping().get("cases")
        if listed and not isinstance(listed.value, list):
            raise listed.error("`cases` is not a list", "start each case with `- `")
        if listed and len(listed.value) > MAX_CASES:
            raise listed.error(f"the file has over {MAX_CASES:,} cases", "split it")
        specs = (Spec.parse(node, defaults) for node in listed.items()) if listed else [defaults]
        cases, left_out = expand((_overridden(spec, overrides) for spec in specs), product)
    except OpcheckError as error:
        if _is_another_tools(source):
            raise OpcheckError(
                "this is not an opcheck case file",
                "if it holds cases of msopst or TTK, convert it: `opcheck new FILE > cases.yaml`",
                Location(str(path)),
            ) from None
        raise source.blame_lookalike(error) from None
    if product:
        cases = _settle_twins(cases, product)
    _check_ids(cases)
    named = {path.parent / name for name in _file_names(root)}
    for case in cases:
        if case.kernel:
            built = case.kernel.source
            named.update([built.file, *built.include, *built.host_files])
    data_files = tuple(filter(os.path.exists, sorted(named)))
    return CaseFile(path, tuple(cases), left_out, data_files)


def _overridden(spec: Spec, overrides: KernelOverrides) -> Spec:
    spec.values["kernel"] = overrides.applied_to(spec.kernel, spec.node.location)
    return spec


def check_defines_used(overrides: KernelOverrides, cases: Iterable[Case]) -> None:
    if overrides.defines and not any(case.kernel for case in cases):
        raise OpcheckError(
            "-D defines a macro for kernels, and no case has one",
            "add `kernel: FILE` to a case, or give --kernel",
        )


def _file_names(node: Node) -> set[str]:
    """The value of every `file` key, wherever it stands, even in a case that is skipped."""
    names = set()
    children = node.value if isinstance(node.value, list) else []
    if isinstance(node.value, dict):
        if (file := node.value.get("file")) and isinstance(file.value, str):
            names.add(file.value)
        children = list(node.value.values())
    for child in children:
        if not isinstance(child.value, str):
            names |= _file_names(child)
    return names


def load_files(
    paths: Iterable[Path], product: Product | None = None, overrides: KernelOverrides = NO_OVERRIDES
) -> list[CaseFile]:
    files = [load_file(path, product, overrides) for path in find_case_files(paths)]
    cases = [case for file in files for case in file.cases]
    check_defines_used(overrides, cases)
    return files


def _is_another_tools(source: CaseText) -> bool:
    """JSON is YAML too, so only msopst's own key tells its files from ours with a mistake."""
    suffix = source.path.suffix.lower()
    if suffix == ".json":
        return any('"input_desc"' in line for line in source.lines)
    return suffix in (".csv", ".tsv")


def _settle_twins(cases: list[Case], product: Product) -> list[Case]:
    """`--product` gives one id to cases that differ only in theirs; the nearest one's runs."""
    twins: dict[str, list[Case]] = {}
    for case in cases:
        twins.setdefault(fold(case.id), []).append(case)

    def nearness(case: Case) -> int:
        if product in case.written_for:
            return 2
        return 1 if any(each.arch is product.arch for each in case.written_for) else 0

    def settled(case: Case) -> Case:
        rivals = [other for other in twins[fold(case.id)] if other.written_for != case.written_for]
        if not rivals or nearness(case) > max(map(nearness, rivals)):
            return case
        products = ", ".join(map(str, case.written_for)) or "all products"
        reason = f"it is written for {products}, and on {product} another case has its id"
        return replace(case, skip_reason=reason, refusal=None)

    return list(map(settled, cases))


def _check_ids(cases: Iterable[Case]) -> None:
    """The ids of one file become folder names, so letter case does not tell two apart."""
    seen: dict[str, Case] = {}
    for case in cases:
        if case.skip_reason:
            continue
        if len(case.id.encode()) > _LONGEST_ID:
            raise OpcheckError(
                f"the id {quote(case.id)} is too long for a folder",
                f"keep it within {_LONGEST_ID} bytes, with a shorter name or fewer swept values",
                case.location,
            )
        if (first := seen.setdefault(fold(case.id), case)) is not case:
            raise OpcheckError(
                f"two cases have the id {quote(case.id, 200)}, ignoring case; the other is at "
                f"{first.location}",
                "give each a `name` of its own",
                case.location,
            )


@dataclass(frozen=True)
class Selection:
    keyword: str | None = None
    ids: tuple[str, ...] = ()
    shard: tuple[int, int] | None = None
    """Which, from 1, of how many."""

    @property
    def filters(self) -> bool:
        return self.keyword is not None or bool(self.ids)

    def narrow(self, files: Sequence[CaseFile]) -> list[CaseFile]:
        """The cases that the keyword and the ids choose."""
        known = [case.id for file in files for case in file.cases]
        require_utf8_names([self.keyword or "", *self.ids])
        if unknown := set(self.ids) - set(known):
            missing = min(unknown)
            raise OpcheckError(
                f"no case has the id {quote(missing, 200)}",
                suggest(missing, known[:_MOST_IDS_TO_SUGGEST_FROM], "see the ids with --verbose"),
            )
        narrowed = [replace(file, cases=tuple(filter(self._chooses, file.cases))) for file in files]
        if not any(file.cases for file in narrowed):
            raise OpcheckError(
                f"no case id contains {quote(self.keyword or '')}", f"ids look like {known[0]}"
            )
        return [file for file in narrowed if file.cases]

    def _chooses(self, case: Case) -> bool:
        return (self.keyword or "") in case.id and (not self.ids or case.id in self.ids)

    def count_left_out(self, files: Iterable[CaseFile]) -> int:
        """The count is by file, so it says nothing of the part that a keyword or an id chooses."""
        return 0 if self.filters else sum(file.left_out for file in files)

    def own_share(self, names: Iterable[_Name]) -> set[_Name]:
        """Dealt out in sorted order: even, and the same on every machine."""
        index, total = self.shard or (1, 1)
        return set(sorted(names)[index - 1 :: total])
