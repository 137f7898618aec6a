// ACLRT_LAUNCH_KERNEL. The host and the kernel lie in different files, and the host never sees the
// kernel's prototype, so the arguments travel without their types. kernel/building/sample.py writes
// the header aclrtlaunch_NAME.h for the one side, and adds a definition to the other.
#pragma once

#include "acl/acl.h"
#include "kernel_operator.h"

#define ACLRT_LAUNCH_KERNEL(name) aclrtlaunch_##name

#define OPCHECK_DECLARE_STUB(name)                                                             \
    void opcheckStub_##name(uint32_t blocks, opcheck::UntypedValues arguments);                \
    template <typename... Arguments>                                                           \
    uint32_t aclrtlaunch_##name(uint32_t blocks, aclrtStream, Arguments... arguments)          \
    {                                                                                          \
        opcheckStub_##name(blocks, {arguments...});                                            \
        return ACL_SUCCESS;                                                                    \
    }
