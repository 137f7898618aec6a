// The tiling data, the tiling key and the workspace, as a kernel sees them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace opcheck {

inline uint8_t* systemWorkspace = nullptr;

}  // namespace opcheck

namespace AscendC {

// The system's part, which comes before the kernel's own. kernel/project/launch.py has the same.
constexpr size_t RESERVED_WORKSPACE = __NPU_ARCH__ <= 2002 ? 2 << 20 : 16 << 20;

inline void SetSysWorkspaceForce(uint8_t* workspace) { opcheck::systemWorkspace = workspace; }

inline void SetSysWorkspace(uint8_t* workspace)
{
    if (opcheck::systemWorkspace == nullptr) {
        SetSysWorkspaceForce(workspace);
    }
}

// A device ignores the argument. With no system workspace, all of it is the kernel's.
inline uint8_t* GetUserWorkspace(uint8_t* workspace)
{
    return opcheck::systemWorkspace == nullptr ? workspace : opcheck::systemWorkspace + RESERVED_WORKSPACE;
}

}  // namespace AscendC

inline uint8_t* GetSysWorkSpacePtr() { return opcheck::systemWorkspace; }
namespace AscendC {
using ::GetSysWorkSpacePtr;
}

// An operator project's kernel is built once for each key, with TILING_KEY_VAR defined as that key.
#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))
#define TILING_KEY_LIST(...) (::opcheck::IsAmong(TILING_KEY_VAR, __VA_ARGS__))

namespace opcheck {

template <typename... Keys>
constexpr bool IsAmong(uint64_t key, Keys... keys)
{
    return ((key == static_cast<uint64_t>(keys)) || ...);
}

}  // namespace opcheck

// A registration holds for the whole file, wherever it stands. So these leave notes in the text, from
// which kernel/building/notes.py puts the right struct in place of __opcheck_tiling_struct__.
#define REGISTER_TILING_DEFAULT(Struct) __opcheck_note__ default_struct Struct __opcheck_end__
#define REGISTER_TILING_FOR_TILINGKEY(condition, Struct) __opcheck_note__ keyed_struct TILING_KEY_VAR condition Struct __opcheck_end__
#define REGISTER_NONE_TILING __opcheck_note__ default_struct void __opcheck_end__

#define __tiling_data_ptr__

#define GET_TILING_DATA_WITH_STRUCT(Struct, name, tiling) \
    Struct name;                                          \
    ::memcpy(static_cast<void*>(&name), (const void*)(tiling), sizeof(name));
#define GET_TILING_DATA(name, tiling) GET_TILING_DATA_WITH_STRUCT(__opcheck_tiling_struct__, name, tiling)
#define GET_TILING_DATA_MEMBER(Struct, member, name, tiling) \
    GET_TILING_DATA_WITH_STRUCT(decltype(Struct::member), name, (const uint8_t*)(tiling) + offsetof(Struct, member))
#define GET_TILING_DATA_PTR_WITH_STRUCT(Struct, name, tiling) Struct* name = (Struct*)(tiling);
#define COPY_TILING_WITH_STRUCT(Struct, source, name)         \
    GET_TILING_DATA_WITH_STRUCT(Struct, name##Copy, &(source)) \
    const Struct* name = &name##Copy;
#define COPY_TILING_WITH_ARRAY(Element, length, source, name) \
    using name##Array = Element[length];                      \
    COPY_TILING_WITH_STRUCT(name##Array, source, name)
