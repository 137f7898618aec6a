"""Which block a kernel runs as, and how the blocks of a launch wait for each other."""

from __future__ import annotations

from ascend_opcheck.ascendc.declarations import Arguments, Declaration, Use, enum, overloads
from ascend_opcheck.device.core import Core
from ascend_opcheck.device.rules import NotModelled

_VECTOR_TASKS = ("AIV_ONLY", "MIX_AIV_1_0", "AICORE", "VECTORCORE")
_CUBE_TASKS = (
    *("AIC_ONLY", "MIX_AIC_1_0", "MIX_AIC_1_1", "MIX_AIC_1_2"),
    *("MIX_AICORE", "MIX_VECTOR_CORE", "MAX"),
)


def _sync_all(core: Core, args: Arguments) -> None:
    core.waiting = core.launch.barrier.arrive(core.pipes, core.journal.location)


def _set_task_type(core: Core, args: Arguments) -> None:
    if args.type.removeprefix("KERNEL_TYPE_") not in _VECTOR_TASKS:
        raise NotModelled(
            f"the task type {args.type}",
            "it starts more than vector cores; a vector kernel is KERNEL_TYPE_AIV_ONLY",
        )


DECLARATIONS: list[Declaration] = [
    enum(
        "::KernelMetaType",
        [f"KERNEL_TYPE_{task}" for task in _VECTOR_TASKS + _CUBE_TASKS],
        is_scoped=False,
    ),
    *overloads("SetKernelTaskType", _set_task_type, "(KernelMetaType type)", use=Use.KERNELS),
    *overloads(
        "GetBlockIdx ::get_block_idx", lambda core, args: core.index, "int64_t ()", use=Use.KERNELS
    ),
    *overloads(
        "GetBlockNum ::get_block_num",
        lambda core, args: core.launch.blocks,
        "int64_t ()",
        use=Use.KERNELS,
    ),
    # Only a kernel that also uses the Cube unit has two vector cores to a block.
    *overloads("GetSubBlockIdx", lambda core, args: 0, "int64_t ()", use=Use.KERNELS),
    *overloads(
        "GetSubBlockNum GetTaskRatio GetTaskRation",
        lambda core, args: 1,
        "int64_t ()",
        use=Use.KERNELS,
    ),
    *overloads("InitSocState", lambda core, args: core.reset_state(), "()", use=Use.KERNELS),
    *overloads("SyncAll", _sync_all, "<bool isAIVOnly = true>()", use=Use.ORDERING),
]
