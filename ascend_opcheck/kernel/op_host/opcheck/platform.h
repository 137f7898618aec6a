// What host code can ask about the chip. The numbers come from the case's product.
#pragma once

#include "opcheck/types.h"

enum class NpuArch : uint32_t {
    DAV_1001 = 1001, DAV_2002 = 2002, DAV_2201 = 2201, DAV_3002 = 3002, DAV_3003 = 3003, DAV_3102 = 3102,
    DAV_3113 = 3113, DAV_3510 = 3510, DAV_5102 = 5102, DAV_RESV = 0xFFFF,
};

namespace opcheck {
// Ends the program, and the run with `not-modelled`.
[[noreturn]] void Refuse(const char* what);
}  // namespace opcheck

namespace fe {

enum class LocalMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, RESERVED };

class PlatFormInfos {
public:
    uint32_t GetCoreNum() const { return opcheckVectorCores; }
    uint32_t GetCoreNumByType(const std::string& type) const { return type == "AiCore" ? opcheckCubeCores : opcheckVectorCores; }
    void GetLocalMemSize(LocalMemType type, uint64_t& size) const;

    NpuArch opcheckArch = NpuArch::DAV_RESV;
    uint32_t opcheckVectorCores = 0;
    uint32_t opcheckCubeCores = 0;
    uint64_t opcheckBufferBytes = 0;
};

}  // namespace fe

namespace opcheck {
fe::PlatFormInfos& Platform();
}  // namespace opcheck

namespace platform_ascendc {

enum class CoreMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, FB, BT, RESERVED };
enum class ReservedSize { RESERVED_SIZE_8K, RESERVED_SIZE_16K, RESERVED_SIZE_32K };
enum class SocVersion {
    ASCEND910, ASCEND910B, ASCEND310P, ASCEND310B, ASCEND950, ASCEND910_55, ASCEND310, ASCEND910_93,
    ASCEND350, KIRINX90, KIRIN9030, ASCEND910_95 = ASCEND950, RESERVED_VERSION = 99999,
};

class PlatformAscendC {
public:
    explicit PlatformAscendC(const fe::PlatFormInfos*) {}

    uint32_t GetCoreNum() const { return GetCoreNumAiv(); }
    uint32_t GetCoreNumAiv() const { return opcheck::Platform().opcheckVectorCores; }
    uint32_t GetCoreNumAic() const { return opcheck::Platform().opcheckCubeCores; }
    // The separate Vector Cores of Atlas inference take no part in a modelled launch.
    uint32_t GetCoreNumVector() const { return 0; }
    NpuArch GetCurNpuArch() const { return opcheck::Platform().opcheckArch; }
    SocVersion GetSocVersion() const;
    uint32_t GetVecRegLen() const { return 256; }
    uint32_t GetLibApiWorkSpaceSize() const;
    void GetCoreMemSize(CoreMemType type, uint64_t& size) const;
    void ReserveLocalMemory(ReservedSize size) { reservedBytes_ = 8192u << static_cast<int>(size); }
    uint32_t CalcTschNumBlocks(uint32_t slices, uint32_t cubeCores, uint32_t vectorCores) const;
    uint32_t CalcTschBlockDim(uint32_t slices, uint32_t cubeCores, uint32_t vectorCores) const
    {
        return CalcTschNumBlocks(slices, cubeCores, vectorCores);
    }

private:
    uint32_t reservedBytes_ = 0;
};

struct PlatformAscendCManager {
    static PlatformAscendC* GetInstance(const char* = nullptr)
    {
        static PlatformAscendC instance(nullptr);
        return &instance;
    }
};

}  // namespace platform_ascendc
