#include "register/op_def_registry.h"

// Not inline, though both the OpDef's file and the tiling's include it.
std::string Fault(const gert::ExtendedKernelContext* context) { return context->GetAttrs()->GetStr(0); }

#define DECLARE_LIST(Side, name) this->Side(#name).ParamType(DYNAMIC).DataType({ge::DT_FLOAT})
