"""A few lines of a kernel that break each rule, for `opcheck explain`. A `+` marks the mend."""

from ascend_opcheck.device.rules import Rule

EXAMPLES: dict[Rule, tuple[str, ...]] = {
    Rule.RACE: (
        "  DataCopy(x, xGm, n);",
        "+ SetFlag<HardEvent::MTE2_V>(id);",
        "+ WaitFlag<HardEvent::MTE2_V>(id);",
        "  Abs(y, x, n);",
    ),
    Rule.CORE_RACE: (
        "  DataCopy(partsGm[GetBlockIdx() * n], part, n);",
        "+ SyncAll();",
        "  DataCopy(parts, partsGm, GetBlockNum() * n);",
    ),
    Rule.DEADLOCK: (
        "- if (rows == 0) return;",
        "- Process(rows);",
        "+ if (rows > 0) Process(rows);",
        "  SyncAll();",
    ),
    Rule.QUEUE_MISUSE: (
        "  DataCopy(x, xGm, n);",
        "+ queue.EnQue(x);",
        "  x = queue.DeQue<float>();",
    ),
    Rule.OUT_OF_BOUNDS: (
        "- pipe.InitBuffer(queue, 2, n);",
        "+ pipe.InitBuffer(queue, 2, n * sizeof(float));",
        "  DataCopy(queue.AllocTensor<float>(), xGm, n);",
    ),
    Rule.BUFFER_TOO_SMALL: (
        "- pipe.InitBuffer(queue, 2, 128 * 1024);",
        "+ pipe.InitBuffer(queue, 2, 32 * 1024);",
    ),
    Rule.MISALIGNED: (
        "- Abs(y[row * 13], x[row * 13], 13);",
        "+ Abs(y[row * 16], x[row * 16], 13);",
    ),
    Rule.OVERLAP: ("- Abs(x[8], x, 64);", "+ Abs(y, x, 64);"),
    Rule.UNINITIALIZED_READ: (
        "+ Duplicate(sum, 0.0f, n);",
        "  Add(sum, sum, x, n);",
        "  float first = sum.GetValue(0);",
    ),
    Rule.KERNEL_CRASHED: (
        "- uint32_t rows = count / columns;",
        "+ uint32_t rows = columns == 0 ? 0 : count / columns;",
    ),
    Rule.COPY_ROUNDED_DOWN: (
        "- DataCopy(yGm, y, 13);",
        "+ DataCopyPad(yGm, y, DataCopyExtParams{1, 13 * sizeof(float), 0, 0, 0});",
    ),
    Rule.FLAG_SET_TWICE: (
        "- TEventID id = EVENT_ID0;",
        "+ TEventID id = pipe.FetchEventID(HardEvent::V_MTE2);",
        "  SetFlag<HardEvent::V_MTE2>(id);",
    ),
    Rule.FLAG_LEFT_SET: (
        "  SetFlag<HardEvent::V_MTE2>(id);",
        "  ...  // Each pass of a loop waits for the flag, and sets it again.",
        "+ WaitFlag<HardEvent::V_MTE2>(id);",
    ),
    Rule.ATOMIC_LEFT_ON: (
        "  SetAtomicAdd<float>();",
        "  DataCopy(sumGm, part, n);",
        "+ SetAtomicNone();",
    ),
    Rule.TENSOR_NOT_FREED: (
        "  y = queue.DeQue<float>();",
        "  DataCopy(yGm, y, n);",
        "+ queue.FreeTensor(y);",
    ),
}
