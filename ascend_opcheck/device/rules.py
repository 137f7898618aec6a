"""The device rules: stable codes, what each means, and the error that carries one."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum

from ascend_opcheck.errors import Location, OpcheckError


class Rule(Enum):
    """A member's value is its code, its explanation and the usual way out."""

    UNSUPPORTED_PRODUCT = (
        "unsupported-product",
        "The product does not have this API. On some products the call compiles to nothing.",
        "choose a product that has it; `opcheck list OP` shows them",
    )
    UNSUPPORTED_DTYPE = (
        "unsupported-dtype",
        "The API does not take this type, or this pair of types, on this product.",
        "use a listed type; `opcheck list OP` shows them",
    )
    UNSUPPORTED_MODE = (
        "unsupported-mode",
        "The API does not have this round, compare, select, merge or saturation mode for these "
        "types on this product.",
        "use a listed mode; `opcheck list OP` shows them",
    )
    UNSUPPORTED_SHAPE = (
        "unsupported-shape",
        "The operator has no result for this shape, such as the maximum of an empty row or a "
        "`dim` that the tensor lacks, or the shape is past a limit of its reference.",
        "change the shape or the parameter that the message names",
    )
    BAD_POSITION = (
        "bad-position",
        "A vector operand must be in the Unified Buffer: at VECIN, VECOUT or VECCALC.",
        "copy the data to a tensor at VECIN, VECOUT or VECCALC first",
    )
    MISALIGNED = (
        "misaligned",
        "A vector operand does not start on a 32-byte boundary. For GetCmpMask and SetCmpMask, "
        "a 16-byte boundary is enough.",
        "start the operand on a boundary, and skip leading elements with a bitwise mask",
    )
    OVERLAP = (
        "overlap",
        "A source and the destination share bytes in a way that the call does not allow. Within "
        "one repeat of a basic API, they must be exactly the same bytes or entirely separate. No "
        "repeat may read what an earlier one wrote, except when Add, Sub, Mul, Max or Min "
        "accumulates into src1 with a repeat stride of 0. A first-n Cast may narrow in place, and "
        "may widen from the upper part of its destination. Some high-level APIs, such as IsInf, "
        "Where and Xor, allow no overlap at all.",
        "give the destination its own bytes",
    )
    OUT_OF_BOUNDS = (
        "out-of-bounds",
        "An access passes the end of its tensor, of its buffer or of an allocation in global "
        "memory, or a tensor passes the end of the Unified Buffer.",
        "lengthen the tensor, or lower the count, repeats or strides",
    )
    BUFFER_TOO_SMALL = (
        "buffer-too-small",
        "The tensors do not fit the Unified Buffer, or a tensor is below the size that the API "
        "demands. GetCmpMask needs 128 bytes, and a sharedTmpBuffer must not be empty.",
        "process the data in smaller tiles, or enlarge the tensor named",
    )
    MASK_RANGE = (
        "mask-range",
        "A mask names lanes that a repeat does not have: 128 for 16-bit types, 64 for 32-bit and "
        "32 for 64-bit ones. In counter mode the count is the low word, and the high word is 0.",
        "keep the mask within one repeat; an array is {low, high}, but SetVectorMask(high, low)",
    )
    REPEAT_RANGE = (
        "repeat-range",
        "repeatTimes and the strides must fit 8 bits; the block strides of a call with one source "
        "may have 16. The destination's block stride must not be 0.",
        "split the call into pieces of at most 255 repeats, or use the first-n form",
    )
    COPY_RANGE = (
        "copy-range",
        "A copy has at most 4095 rows (blockCount). DataCopyPad brings in whole elements, pads a "
        "row with at most 32 bytes on each side, and pads 64-bit types only with 0.",
        "keep the parameter within its range, and split the copy if need be",
    )
    COUNT_ALIGNMENT = (
        "count-alignment",
        "First-n Compare and Compares need a whole number of 256-byte repeats. Atlas A2 and A3 "
        "silently drop a partial one.",
        "round the count up to a whole repeat and ignore the extra bits",
    )
    UNINITIALIZED_READ = (
        "uninitialized-read",
        "Something that matters depends on bytes that were never written: a judged output, a "
        "scalar that is read, an index, or the mask of a store. Computing on padding is fine as "
        "long as those lanes reach none of these. The report names the call that first read them.",
        "write those bytes first, or keep them out of the count, the mask or the copy",
    )
    RACE = (
        "race",
        "Two accesses of one core use the same bytes, one of them writes, and nothing orders them. "
        "The pipes S, V, MTE2 and MTE3 work side by side, so the order of the statements proves "
        "nothing. A queue orders only the two pipes of its declared position. The compiler's "
        "automatic synchronisation orders V with V, and S with the others, but never MTE2, V and "
        "MTE3 with each other, and never raw pointers. A scalar store to global memory also "
        "races with this core's copies until DataCacheCleanAndInvalid flushes it.",
        "pass the tensor through a queue, or add SetFlag and WaitFlag, or a PipeBarrier",
    )
    CORE_RACE = (
        "core-race",
        "Two cores use the same bytes of global memory, one of them writes, and nothing orders "
        "them. Scalar accesses go through each core's own cache, in lines of 64 bytes, so two "
        "cores that store to different bytes of one line race too. SyncAll does not flush that "
        "cache: the writer must call DataCacheCleanAndInvalid, and so must a reader that holds the "
        "line.",
        "give each core its own bytes, use an atomic copy, or add SyncAll()",
    )
    DEADLOCK = (
        "deadlock",
        "A core waits for something that will never happen: a flag that is not set, a buffer of a "
        "queue that has none free, a barrier that another core never reaches, or a value in "
        "global memory that no core stores. Blocks beyond the chip's cores start only as others "
        "end, so they never reach a barrier.",
        "pair each wait with a set, and make every core reach each barrier",
    )
    QUEUE_MISUSE = (
        "queue-misuse",
        "A queue, buffer or mutex is used out of order: before InitBuffer, DeQue when it is empty, "
        "EnQue past its depth, or FreeTensor twice. A release build checks none of this.",
        "call AllocTensor, EnQue, DeQue and FreeTensor once each, in that order",
    )
    ASSERTION_FAILED = (
        "assertion-failed",
        "The kernel's own assert, ascendc_assert or Trap stopped it.",
        "mend the kernel, or keep the case to what the kernel allows",
    )
    KERNEL_CRASHED = (
        "kernel-crashed",
        "The kernel's scalar code crashed, for example by dividing by zero or following a null "
        "pointer. That case fails, and the others go on.",
        "check the divisors and pointers at that line",
    )
    KERNEL_TIMEOUT = (
        "kernel-timeout",
        "The kernel was still running when its time was up. That case fails, and the others go on.",
        "check that each loop ends, or allow more time with --timeout",
    )
    TILING_FAILED = (
        "tiling-failed",
        "A project's tiling or InferShape function returned a failure, crashed or did not end, or "
        "asked for a launch that cannot be made. That case fails, and the others go on.",
        "mend the function; if it is meant to refuse this case, add `expect_error: tiling-failed`",
    )
    WRONG_OUTPUT_SHAPE = (
        "wrong-output-shape",
        "A project's InferShape gives an output another shape than the reference or the case does. "
        "In a graph, that output would be allocated and passed on with the wrong shape.",
        "mend InferShape; without `op`, give the output its `shape` under `tensors`",
    )
    WRONG_OUTPUT_TYPE = (
        "wrong-output-type",
        "A project's InferDataType gives the outputs types that its OpDef does not list with these "
        "inputs. A call through aclnn works, but a graph would find no kernel.",
        "mend InferDataType; the one that msopgen writes copies the first input's type",
    )
    OUTPUT_UNWRITTEN = (
        "output-unwritten",
        "A project's kernel left part of an output unwritten, and the case has no reference by "
        "which to tell whether that part matters.",
        "check the tail of the last tile and of the last block; if the output is meant to be "
        "smaller, give its `shape` under `tensors`",
    )
    MASK_NOT_RESTORED = (
        "mask-not-restored",
        "Counter mode, or a mask set by hand, is left on. The next call inherits it: a strided "
        "call then reads its mask as a total count and ignores repeatTimes.",
        "call SetMaskNorm() and ResetMask() when the manual section ends",
    )
    ARGUMENT_IGNORED = (
        "argument-ignored",
        "The product ignores an argument that looks as if it were meant to matter.",
        "pass the placeholder that the API documents, or use a form that honours the argument",
    )
    NO_OP = (
        "no-op",
        "The call enables no lane: its count, mask or repeatTimes is 0. A repeatTimes of 256 "
        "becomes 0 in a uint8_t.",
        "guard the call with `if`, and keep repeatTimes at or below 255",
    )
    OUTSIDE_DOMAIN = (
        "outside-domain",
        "A high-level function is given a value for which its page promises no result, such as Sin "
        "of more than 65504. The model gives the true value, and a device may give any.",
        "clamp or reduce the input first, or keep the case's inputs within the range",
    )
    WROTE_PAST_COUNT = (
        "wrote-past-count",
        "The program writes elements of an output beyond `count`, where a neighbour's data may be.",
        "handle the tail with a shorter mask, counter mode or the first-n form",
    )
    INTEGER_WRAPPED = (
        "integer-wrapped",
        "A value does not fit the C type that it is stored in or passed as, so it changes: "
        "256 in a uint8_t is 0.",
        "use a wider type, or split the work so that the value fits",
    )
    ROUNDED_PAST_END = (
        "rounded-past-end",
        "A copy passes the end of a global tensor, but stays within its last 32-byte block. The "
        "runtime rounds allocations up, so this is harmless unless the tensor is a view into a "
        "larger one. The extra bytes that it reads are undefined.",
        "copy the tail with DataCopyPad",
    )
    COPY_ROUNDED_DOWN = (
        "copy-rounded-down",
        "DataCopy moves whole 32-byte blocks, and drops the elements of a last, partial one.",
        "use DataCopyPad, or round the count up to a multiple of 32 bytes",
    )
    SAME_BYTES_RACE = (
        "same-bytes-race",
        "Two copies that nothing orders write the same bytes, but with the same values, so their "
        "order does not matter. The vendor teaches this way of ending an unaligned row.",
        "copy the tail with DataCopyPad, or order the two copies",
    )
    READ_DURING_ATOMIC = (
        "read-during-atomic",
        "A copy reads bytes that another core may still be changing with a scalar atomic. It gets "
        "a whole value, but which one depends on timing. One of the vendor's samples does this.",
        "put SyncAll() between the atomic and the copy, if the value matters",
    )
    FLAG_SET_TWICE = (
        "flag-set-twice",
        "A flag is set while it is already set. The result is undefined, and a device can hang. A "
        "queue holds flags too, so a fixed id such as EVENT_ID0 can collide with one of its own.",
        "take the id from FetchEventID or AllocEventID, and wait before setting it again",
    )
    FLAG_LEFT_SET = (
        "flag-left-set",
        "The kernel ends with a flag set. The next kernel on that core inherits it, and its first "
        "wait then waits for nothing.",
        "add the matching WaitFlag before the kernel ends",
    )
    ATOMIC_LEFT_ON = (
        "atomic-left-on",
        "The kernel ends with atomic copies switched on, which the next kernel can inherit.",
        "call SetAtomicNone() or DisableDmaAtomic() after the last atomic copy",
    )
    TENSOR_NOT_FREED = (
        "tensor-not-freed",
        "A queue's tensor is never freed. That is harmless once, but in a loop the queue runs out "
        "of buffers.",
        "call FreeTensor after its last use",
    )
    UNSETTLED = (
        "unsettled",
        "The vendor's documents and code disagree on what this product does here. The model "
        "follows the documents.",
        "confirm the result on a device, or use the first-n form",
    )
    UNDEFINED_OUTPUT = (
        "undefined-output",
        "Under `opcheck launch`, the host copies bytes from the device that were never written, or "
        "were computed from such bytes. The model starts all memory as zeros, but a device holds "
        "whatever was there before, so a check that passes here may fail there.",
        "if those bytes are results, write them or their sources first; padding needs no change",
    )
    STREAM_NOT_WAITED_FOR = (
        "stream-not-waited-for",
        "Under `opcheck launch`, aclrtMemcpy reads memory that the last kernel wrote, and the host "
        "has not waited since that launch. On a device a launch returns at once, and aclrtMemcpy, "
        "unlike cudaMemcpy, waits for nothing.",
        "call aclrtSynchronizeStream between the launch and the copy",
    )
    ACL_CALL_FAILED = (
        "acl-call-failed",
        "Under `opcheck launch`, an ACL call did nothing and returned an error code, which a "
        "program can easily overlook.",
        "correct the call's arguments, and check what it returns",
    )
    INPUT_WRITTEN = (
        "input-written",
        "The subject changed an input. In a network, whatever reads that tensor next gets the "
        "changed values.",
        "write only to the outputs, and copy an input before using it as scratch space",
    )
    WEAK_CASE = (
        "weak-case",
        "The cases of one name and dtype can hardly fail. Either random inputs make a plugin's "
        "goldens nearly all NaN, infinity or zero, or the tolerance would accept an output of "
        "zeros.",
        "draw the inputs from a range that suits the operator, or tighten the tolerance",
    )
    STALE_OUTPUT = (
        "stale-output",
        "A device's output is older than the inputs beside it, so it was left by an earlier run, "
        "perhaps of an earlier kernel.",
        "run the device again; copy trees with their times, as `cp -a` and `rsync -a` do",
    )
    DEFAULT_DROPPED = (
        "default-dropped",
        "A case's `params` replace those at the top of the file, so an entry that it does not "
        "repeat is lost.",
        "repeat the entry in the case, with the value that it should have there",
    )

    def __init__(self, code: str, explanation: str, fix: str) -> None:
        self.code = code
        self.explanation = explanation
        self.fix = fix


WARNINGS = (
    Rule.MASK_NOT_RESTORED,
    Rule.ARGUMENT_IGNORED,
    Rule.NO_OP,
    Rule.OUTSIDE_DOMAIN,
    Rule.WROTE_PAST_COUNT,
    Rule.INTEGER_WRAPPED,
    Rule.ROUNDED_PAST_END,
    Rule.COPY_ROUNDED_DOWN,
    Rule.SAME_BYTES_RACE,
    Rule.READ_DURING_ATOMIC,
    Rule.FLAG_SET_TWICE,
    Rule.FLAG_LEFT_SET,
    Rule.ATOMIC_LEFT_ON,
    Rule.TENSOR_NOT_FREED,
    Rule.UNSETTLED,
    Rule.UNDEFINED_OUTPUT,
    Rule.STREAM_NOT_WAITED_FOR,
    Rule.ACL_CALL_FAILED,
    Rule.WRONG_OUTPUT_TYPE,
    Rule.OUTPUT_UNWRITTEN,
    Rule.INPUT_WRITTEN,
    Rule.WEAK_CASE,
    Rule.STALE_OUTPUT,
    Rule.DEFAULT_DROPPED,
)
ERRORS = tuple(rule for rule in Rule if rule not in WARNINGS)


@dataclass(frozen=True)
class Notice:
    """One rule, broken at one place."""

    code: str
    message: str
    fix: str
    location: Location | None = None
    core: int | None = None
    other: Location | None = None
    """A second place that is involved, such as the earlier access of a race."""
    quoted: tuple[tuple[Location, str], ...] = ()
    """The text of the lines at those places, where they lie in a kernel's source."""

    def __str__(self) -> str:
        place = f"{self.location}: " if self.location else ""
        core = "" if self.core is None else f"core {self.core}: "
        return f"{place}[{self.code}] {core}{self.message}"


class DeviceError(Exception):
    """Something that the hardware forbids."""

    def __init__(
        self,
        rule: Rule,
        message: str,
        fix: str = "",
        *,
        place: Location | None = None,
        other: Location | None = None,
    ) -> None:
        """`place` is for an error that lies elsewhere than in the current call."""
        super().__init__(rule, message, fix)
        self.place = place
        self.other = other
        self.rule = rule
        self.code = rule.code
        self.message = message
        self.fix = fix or rule.fix

    def notice(self, location: Location | None, core: int | None = None) -> Notice:
        return Notice(self.code, self.message, self.fix, self.place or location, core, self.other)

    def __str__(self) -> str:
        return f"[{self.code}] {self.message}"


class Unsupported(DeviceError):
    """A combination outside the product's tables, which an axis may leave out."""


class NotModelled(OpcheckError):
    """Something that a device can do and the model cannot. It is never ignored."""

    code = "not-modelled"
    explanation = (
        "The kernel uses an API, overload, type or unit that opcheck does not model, so nothing "
        "can be said of it. This is not the kernel's fault, and the run exits 2."
    )
    advice = "`opcheck list --calls` shows what is modelled; test on a device with --exec"

    def __init__(self, what: str, fix: str = "", location: Location | None = None) -> None:
        super().__init__(f"[{self.code}] {what} is not modelled", fix or self.advice, location)

    def __reduce__(self) -> tuple[object, ...]:
        return OpcheckError, (self.cause, self.fix, self.location)
