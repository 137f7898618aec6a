"""Which block a kernel runs as, and how the blocks of a launch wait for each other."""

from __future__ import annotations

from ascend_opcheck.ascendc.apis.synchronisation import pipe_named
from ascend_opcheck.ascendc.declarations import (
    Arguments,
    Constant,
    Declaration,
    StructType,
    Use,
    enum,
    overloads,
)
from ascend_opcheck.ascendc.values import Struct
from ascend_opcheck.device.core import Core
from ascend_opcheck.device.memory.access import Pipe
from ascend_opcheck.device.products import Arch
from ascend_opcheck.device.rules import DeviceError, NotModelled, Rule
from ascend_opcheck.device.sync import between_cores
from ascend_opcheck.device.vector.support import require_arch

_VECTOR_TASKS = ("AIV_ONLY", "MIX_AIV_1_0", "AICORE", "VECTORCORE")
_CUBE_TASKS = (
    *("AIC_ONLY", "MIX_AIC_1_0", "MIX_AIC_1_1", "MIX_AIC_1_2"),
    *("MIX_AICORE", "MIX_VECTOR_CORE", "MAX"),
)
_HAVE_HARDWARE_FLAGS = (Arch.V3510, Arch.V2201)
_HAVE_SOFTWARE_FLAGS = (Arch.V3510, Arch.V2201, Arch.V2002, Arch.V1001)
_WORKSPACES = "GlobalTensor<int32_t> gmWorkspace, LocalTensor<int32_t> ubWorkspace"
_ORDERED_BLOCKS = {
    "InitDetermineComputeWorkspace": between_cores.begin_ordered_blocks,
    "WaitPreBlock": between_cores.wait_for_turn,
    "NotifyNextBlock": between_cores.pass_turn,
}


def _sync_all(core: Core, args: Arguments) -> None:
    require_arch("SyncAll without workspaces", core.product, _HAVE_HARDWARE_FLAGS)
    if not args.isAIVOnly:
        raise DeviceError(
            Rule.DEADLOCK,
            "SyncAll<false> waits for Cube cores, which a vector kernel does not start",
            "call SyncAll<true>()",
        )
    config = args.get("config")
    if config is None:
        between_cores.sync_all(core)
    else:
        require_arch("SyncAll with a config", core.product, (Arch.V3510,))
        between_cores.sync_all(core, *map(_config_pipe, (config.triggerPipe, config.waitPipe)))


def _config_pipe(name: str) -> Pipe | None:
    if name not in ("PIPE_MTE2", "PIPE_MTE3", "PIPE_ALL"):
        raise DeviceError(
            Rule.UNSUPPORTED_MODE,
            f"SyncAllConfig does not take {name}",
            "use PIPE_MTE2, PIPE_MTE3 or PIPE_ALL",
        )
    return None if name == "PIPE_ALL" else pipe_named(name)


def _soft_sync_all(core: Core, args: Arguments) -> None:
    require_arch("SyncAll", core.product, _HAVE_SOFTWARE_FLAGS)
    if not 0 <= args.usedCores <= core.launch.blocks:
        raise DeviceError(
            Rule.DEADLOCK,
            f"SyncAll waits for {args.usedCores} cores, but the launch has {core.launch.blocks}",
            "pass at most GetBlockNum() as usedCores",
        )
    between_cores.soft_sync_all(core, args.gmWorkspace, args.ubWorkspace, args.usedCores)


def _ib_flag(core: Core, args: Arguments) -> None:
    require_arch(args.api, core.product, _HAVE_SOFTWARE_FLAGS)
    if not args.isAIVOnly:
        raise NotModelled(f"{args.api}<false>", "it is for kernels that also use the Cube unit")
    act = between_cores.ib_set if args.api == "IBSet" else between_cores.ib_wait
    act(core, args.gmWorkspace, args.ubWorkspace, args.blockIdx, args.eventID)


def _ordered_blocks(core: Core, args: Arguments) -> None:
    require_arch(args.api, core.product, (Arch.V3510, Arch.V2201, Arch.V2002))
    _ORDERED_BLOCKS[args.api](core, args.api, args.gmWorkspace, args.ubWorkspace)


def _require_all_cores_mode(args: Arguments) -> None:
    if args.modeId != 0:
        raise NotModelled(
            f"mode {args.modeId} of {args.api}", "only mode 0 works without the Cube unit"
        )


def _set_cross_core_flag(core: Core, args: Arguments) -> None:
    require_arch(args.api, core.product, _HAVE_HARDWARE_FLAGS)
    _require_all_cores_mode(args)
    if args.pipe in ("PIPE_S", "PIPE_ALL"):
        raise DeviceError(
            Rule.UNSUPPORTED_MODE,
            f"{args.api} does not take {args.pipe}",
            "name the pipe whose work the other cores need, such as PIPE_MTE3",
        )
    between_cores.set_cross_core_flag(core, args.flagId, pipe_named(args.pipe))


def _wait_cross_core_flag(core: Core, args: Arguments) -> None:
    require_arch(args.api, core.product, _HAVE_HARDWARE_FLAGS)
    pipe = Pipe.S
    # Arch 2201 ignores both template arguments, and holds up every pipe.
    if core.product.arch is Arch.V3510:
        _require_all_cores_mode(args)
        pipe = pipe_named(args.pipe)
    between_cores.wait_cross_core_flag(core, args.api, args.flagId, pipe)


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
    StructType("SyncAllConfig", "pipe_t triggerPipe = PIPE_ALL, pipe_t waitPipe = PIPE_ALL"),
    Constant("DEFAULT_SYNC_ALL_CONFIG", Struct("SyncAllConfig", {})),
    *overloads(
        "SyncAll",
        _sync_all,
        "<bool isAIVOnly = true>()",
        "<bool isAIVOnly, SyncAllConfig config>()",
        use=Use.ORDERING,
    ),
    *overloads(
        "SyncAll",
        _soft_sync_all,
        f"<bool isAIVOnly = true>({_WORKSPACES}, int32_t usedCores = 0)",
        use=Use.KERNELS,
    ),
    *overloads(
        "IBSet IBWait",
        _ib_flag,
        f"<bool isAIVOnly = true>({_WORKSPACES}, int32_t blockIdx, int32_t eventID)",
        use=Use.KERNELS,
    ),
    *overloads(" ".join(_ORDERED_BLOCKS), _ordered_blocks, f"({_WORKSPACES})", use=Use.KERNELS),
    *overloads(
        "CrossCoreSetFlag",
        _set_cross_core_flag,
        "<uint8_t modeId, pipe_t pipe>(uint16_t flagId)",
        use=Use.KERNELS,
    ),
    *overloads(
        "CrossCoreWaitFlag",
        _wait_cross_core_flag,
        "<uint8_t modeId = 0, pipe_t pipe = PIPE_S>(uint16_t flagId)",
        use=Use.KERNELS,
    ),
]
