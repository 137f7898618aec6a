#include "register/op_def_registry.h"

namespace ops {
class Probe : public OpDef {
public:
    explicit Probe(const char* name) : OpDef(name)
    {
        this->Input("x").ParamType(REQUIRED)
            .DataType({ge::DT_FLOAT, ge::DT_FLOAT, ge::DT_FLOAT16})
            .Format({ge::FORMAT_FRACTAL_NZ, ge::FORMAT_ND, ge::FORMAT_NHWC});
        this->Input("bias").ParamType(OPTIONAL).Follow("x");
        this->Input("sizes").ParamType(OPTIONAL).DataTypeList({ge::DT_INT32}).ValueDepend(OPTIONAL);
        this->Output("y").ParamType(REQUIRED).DataTypeList({ge::DT_INT64}).InitValue(0)
            .FormatList({ge::FORMAT_NC1HWC0, ge::FORMAT_ND});
        this->Output("spare").ParamType(REQUIRED).Follow("x");
        this->Attr("what").AttrType(REQUIRED).String();
        this->Attr("scale").AttrType(OPTIONAL).Float(2.0f);
        this->Attr("flag").AttrType(OPTIONAL).Bool(false);
        this->Attr("dims").AttrType(OPTIONAL).ListInt({5, 6});
        this->AICore().AddConfig("ascend910b").AddConfig("ascend310p");
    }
};
OP_ADD(Probe);
}
