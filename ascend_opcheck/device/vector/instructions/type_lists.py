"""Type lists and operand shapes that several families of instructions share."""

from ascend_opcheck.device.products import Arch
from ascend_opcheck.device.vector.instruction import EVERYWHERE, ONLY_3510

MIDDLE_ARCHS = (Arch.V2201, Arch.V3002, Arch.V2002)
OLDER_ARCHS = (*MIDDLE_ARCHS, Arch.V1001)

# In the notation of `support.row`: a `*` marks a type that has the first-n form only.
FLOATS = "f16 f32"
STANDARD = "f16 f32 i16 i32"
INTS = "i16 u16 i32 u32"
BYTES = "i8* u8*"
WIDE = "i64* u64*"

# The order of the sources, T for a tensor and S for a scalar, and where that order exists.
TWO_TENSORS = {"TT": EVERYWHERE}
TENSOR_AND_SCALAR = {"TS": EVERYWHERE, "ST": ONLY_3510}
