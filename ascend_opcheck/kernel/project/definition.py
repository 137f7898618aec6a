"""An OpDef, as the project's host program describes it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ascend_opcheck.device.products import Product, product_named
from ascend_opcheck.device.rules import DeviceError, Rule
from ascend_opcheck.errors import OpcheckError


@dataclass(frozen=True)
class OperandDef:
    name: str
    is_optional: bool
    is_list: bool
    types: Sequence[int]
    """The n-th of every operand's types and formats make one combination."""
    any_of_types: Sequence[int]
    """These go with every combination."""
    formats: Sequence[int]
    any_of_formats: Sequence[int]
    type_follows: str
    format_follows: str
    shape_follows: str
    """The name of an input, or empty."""
    initial_values: Sequence[float]
    is_read_by_host: bool
    shape_is_computed: bool


@dataclass(frozen=True)
class AttributeDef:
    name: str
    kind: str
    """As the OpDef spells it, such as `Int` or `ListFloat`."""
    is_optional: bool
    default: Any


@dataclass(frozen=True)
class Definition:
    """One operator on one product."""

    name: str
    inputs: Sequence[OperandDef]
    outputs: Sequence[OperandDef]
    attributes: Sequence[AttributeDef]
    has_tiling: bool
    has_infer_shape: bool
    has_infer_type: bool
    launches_if_empty: bool
    file: str
    entry: str
    """What the OpDef calls its kernel's file and function, or empty."""


def product_of_chip(chip: str) -> Product | None:
    try:
        return product_named(chip.replace("ascend910_95", "ascend950"))
    except OpcheckError:
        return None


def definition_for(described: Mapping[str, Any], product: Product) -> Definition:
    """A chip's configuration may replace some operands. Atlas A2 and A3 stand for each other."""
    products = [(product_of_chip(each["chip"]), each) for each in described["configs"]]
    configs = [config for each, config in products if each is product]
    configs += [config for each, config in products if each and each.arch is product.arch]
    if not configs:
        chips = ", ".join(config["chip"] for _, config in products) or "no chip"
        raise DeviceError(
            Rule.UNSUPPORTED_PRODUCT,
            f"the OpDef of {described['name']} is for {chips}, and not for {product}",
            "name one of those under `product`, or add this one with AddConfig",
        )
    config = configs[0]

    def operands(side: str, read: Sequence[int]) -> list[OperandDef]:
        replaced = {each["name"]: each for each in config[side]}
        merged = [{**replaced.get(each["name"], each)} for each in described[side]]
        for position, (operand, general) in enumerate(zip(merged, described[side], strict=True)):
            operand["is_read_by_host"] |= general["is_read_by_host"] or position in read
        return [OperandDef(**operand) for operand in merged]

    return Definition(
        described["name"],
        operands("inputs", described["inputs_read"]),
        operands("outputs", ()),
        [AttributeDef(**each) for each in described["attributes"]],
        described["has_tiling"],
        described["has_infer_shape"],
        described["has_infer_type"],
        described["launches_if_empty"],
        config["file"],
        config["entry"],
    )
