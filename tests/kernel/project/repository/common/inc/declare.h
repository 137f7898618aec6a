#include "register/op_def_registry.h"

#define DECLARE_LIST(Side, name) this->Side(#name).ParamType(DYNAMIC).DataType({ge::DT_FLOAT})
