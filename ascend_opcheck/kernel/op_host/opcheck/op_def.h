// OpDef: an operator's operands, types, attributes and chips.
//
// Whatever touches a container is defined in definitions.cpp, which halves a project's build time.
#pragma once

#include "opcheck/contexts.h"

namespace ops {

enum Option { IGNORE, OPTIONAL, REQUIRED, DYNAMIC, VIRTUAL };
enum class FollowType { ALL, DTYPE, FORMAT, SHAPE };
enum class DependScope { ALL, TILING };
enum class FormatCheckOption { DEFAULT, STRICT };
enum class ScalarType { UINT64, INT64, UINT32, INT32, UINT16, INT16, UINT8, INT8, FLOAT32, FLOAT16 };

struct ScalarVar {
    template <typename T>
    ScalarVar(ScalarType, T number) : value(static_cast<double>(number))
    {
    }
    double value;
};

template <typename T>
struct Listed {
    Listed(std::initializer_list<T> values) : first(values.begin()), count(values.size()) {}
    Listed(const std::vector<T>& values) : first(values.data()), count(values.size()) {}
    const T* first;
    size_t count;
};

// Declares a setter that changes nothing in how one case runs.
#define OPCHECK_WITHOUT_EFFECT(Class, name, ...) \
    Class& name(__VA_ARGS__) { return *this; }

struct OpParamDef {
    OpParamDef& ParamType(Option value) { return Set(option, value); }
    // The n-th entries of all operands' lists make one combination. A "List" goes with any.
    OpParamDef& DataType(Listed<ge::DataType> values);
    OpParamDef& DataTypeList(Listed<ge::DataType> values);
    OpParamDef& Format(Listed<ge::Format> values);
    OpParamDef& FormatList(Listed<ge::Format> values);
    OpParamDef& Follow(const char* input, FollowType what = FollowType::ALL);
    OpParamDef& ValueDepend(Option, DependScope = DependScope::ALL) { return Set(isReadByHost, true); }
    OpParamDef& Scalar() { return Set(isReadByHost, true); }
    OpParamDef& ScalarList() { return Set(isReadByHost, true); }
    OpParamDef& InitValue(uint64_t value) { return InitValue(ScalarVar(ScalarType::UINT64, value)); }
    OpParamDef& InitValue(const ScalarVar& value);
    OpParamDef& InitValue(const std::vector<ScalarVar>& values);
    OpParamDef& OutputShapeDependOnCompute() { return Set(shapeIsComputed, true); }

    OPCHECK_WITHOUT_EFFECT(OpParamDef, UnknownShapeFormat, Listed<ge::Format>)
    OPCHECK_WITHOUT_EFFECT(OpParamDef, DataTypeForBinQuery, Listed<ge::DataType>)
    OPCHECK_WITHOUT_EFFECT(OpParamDef, FormatForBinQuery, Listed<ge::Format>)
    OPCHECK_WITHOUT_EFFECT(OpParamDef, AutoContiguous, void)
    OPCHECK_WITHOUT_EFFECT(OpParamDef, IgnoreContiguous, void)
    OPCHECK_WITHOUT_EFFECT(OpParamDef, To, ge::DataType)
    OPCHECK_WITHOUT_EFFECT(OpParamDef, To, const char*)
    OPCHECK_WITHOUT_EFFECT(OpParamDef, Version, uint32_t)
    OPCHECK_WITHOUT_EFFECT(OpParamDef, Comment, const char*)

    std::string name;
    Option option = REQUIRED;
    std::vector<ge::DataType> types, anyOfTypes;
    std::vector<ge::Format> formats, anyOfFormats;
    std::string typeFollows, formatFollows, shapeFollows;
    std::vector<ScalarVar> initialValues;
    bool isReadByHost = false;
    bool shapeIsComputed = false;

private:
    template <typename T>
    OpParamDef& Set(T& setting, const T& value)
    {
        setting = value;
        return *this;
    }
};

struct OpAttrDef {
    OpAttrDef& AttrType(Option value)
    {
        option = value;
        return *this;
    }
    OpAttrDef& Bool() { return Set("Bool"); }
    OpAttrDef& Int() { return Set("Int"); }
    OpAttrDef& Float() { return Set("Float"); }
    OpAttrDef& String() { return Set("String"); }
    OpAttrDef& ListBool() { return Set("ListBool"); }
    OpAttrDef& ListInt() { return Set("ListInt"); }
    OpAttrDef& ListFloat() { return Set("ListFloat"); }
    OpAttrDef& ListListInt() { return Set("ListListInt"); }
    OpAttrDef& Bool(bool value);
    OpAttrDef& Int(int64_t value);
    OpAttrDef& Float(float value);
    OpAttrDef& String(const char* value);
    OpAttrDef& ListBool(std::vector<bool> values);
    OpAttrDef& ListInt(std::vector<int64_t> values);
    OpAttrDef& ListFloat(std::vector<float> values);
    OpAttrDef& ListListInt(std::vector<std::vector<int64_t>>) { return ListListInt(); }
    OPCHECK_WITHOUT_EFFECT(OpAttrDef, Version, uint32_t)
    OPCHECK_WITHOUT_EFFECT(OpAttrDef, Comment, const char*)

    std::string name;
    Option option = REQUIRED;
    std::string kind;
    std::string defaultAsJson;

private:
    OpAttrDef& Set(const char* newKind, const std::string& json = "null")
    {
        kind = newKind;
        defaultAsJson = json;
        return *this;
    }
};

// An OpDef's operands, or those that one chip's configuration puts in their place.
struct Operands {
    Operands();
    Operands(const Operands&);
    Operands& operator=(const Operands&);
    ~Operands();
    OpParamDef& Input(const char* name);
    OpParamDef& Output(const char* name);
    std::deque<OpParamDef> opcheckInputs, opcheckOutputs;
};

struct OpAICoreConfig : Operands {
    OpAICoreConfig(const char* = nullptr) {}
    OpAICoreConfig& ExtendCfgInfo(const char* key, const char* value);
    OPCHECK_WITHOUT_EFFECT(OpAICoreConfig, DynamicCompileStaticFlag, bool)
    OPCHECK_WITHOUT_EFFECT(OpAICoreConfig, DynamicFormatFlag, bool)
    OPCHECK_WITHOUT_EFFECT(OpAICoreConfig, DynamicRankSupportFlag, bool)
    OPCHECK_WITHOUT_EFFECT(OpAICoreConfig, DynamicShapeSupportFlag, bool)
    OPCHECK_WITHOUT_EFFECT(OpAICoreConfig, NeedCheckSupportFlag, bool)
    OPCHECK_WITHOUT_EFFECT(OpAICoreConfig, PrecisionReduceFlag, bool)

    std::string opcheckFile, opcheckEntry;
};

struct OpAICoreDef {
    using GraphFunction = ge::graphStatus (*)(const ge::Operator&, ge::AscendString&);

    OpAICoreDef& SetTiling(gert::OpImplRegisterV2::Function function)
    {
        opcheck::FunctionsOf(opcheckName).Tiling(function);
        return *this;
    }
    OpAICoreDef& AddConfig(const char* chip, const OpAICoreConfig& config = {});
    OpAICoreDef& LaunchWithZeroEleOutputTensors(bool launches)
    {
        opcheckLaunchesIfEmpty = launches;
        return *this;
    }
    OPCHECK_WITHOUT_EFFECT(OpAICoreDef, SetCheckSupport, GraphFunction)
    OPCHECK_WITHOUT_EFFECT(OpAICoreDef, SetOpSelectFormat, GraphFunction)

    std::string opcheckName;
    std::map<std::string, OpAICoreConfig> opcheckConfigs;
    bool opcheckLaunchesIfEmpty = false;
};

class OpDef : public Operands {
public:
    explicit OpDef(const char* name);
    ~OpDef();
    OpAttrDef& Attr(const char* name);
    OpAICoreDef& AICore() { return opcheckCore; }
    OpDef& SetInferShape(ge::graphStatus (*function)(gert::InferShapeContext*))
    {
        opcheck::FunctionsOf(opcheckCore.opcheckName).InferShape(function);
        return *this;
    }
    OpDef& SetInferDataType(ge::graphStatus (*function)(gert::InferDataTypeContext*))
    {
        opcheck::FunctionsOf(opcheckCore.opcheckName).InferDataType(function);
        return *this;
    }
    OPCHECK_WITHOUT_EFFECT(OpDef, SetInferShapeRange, ge::graphStatus (*)(gert::InferShapeRangeContext*))
    OPCHECK_WITHOUT_EFFECT(OpDef, FormatMatchMode, FormatCheckOption)
    OPCHECK_WITHOUT_EFFECT(OpDef, EnableFallBack, void)

    OpAICoreDef opcheckCore;
    std::deque<OpAttrDef> opcheckAttributes;
};

#undef OPCHECK_WITHOUT_EFFECT

}  // namespace ops

namespace opcheck {
// The OpDef is made later, once the globals of every file have their values.
bool RegisterOperator(ops::OpDef* (*make)());
}  // namespace opcheck

#define OP_ADD(name, ...) \
    [[maybe_unused]] static const bool opcheckHas##name = ::opcheck::RegisterOperator([]() -> ::ops::OpDef* { return new name(#name); })
