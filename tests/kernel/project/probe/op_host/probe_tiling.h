#include "register/tilingdata_base.h"

namespace optiling {
BEGIN_TILING_DATA_DEF(Inner)
  TILING_DATA_FIELD_DEF(uint8_t, flag);
  TILING_DATA_FIELD_DEF(float, scale);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(InnerOp, Inner)

// The widths are mixed, so that the kernel's struct must pad as the host's does.
BEGIN_TILING_DATA_DEF(ProbeTiling)
  TILING_DATA_FIELD_DEF(uint8_t, action);
  TILING_DATA_FIELD_DEF_STRUCT(Inner, inner);
  TILING_DATA_FIELD_DEF(uint16_t, cores);
  TILING_DATA_FIELD_DEF_ARR(int64_t, 4, seen);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Probe, ProbeTiling)

BEGIN_TILING_DATA_DEF(ShortTiling)
  TILING_DATA_FIELD_DEF(int32_t, only);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Probe_7, ShortTiling)
}
