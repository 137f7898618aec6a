// What a project registers: its OpDefs and their functions.
#include "program.h"

namespace ops {
namespace {

template <typename T>
T& Named(std::deque<T>& items, const char* name)
{
    for (T& item : items) {
        if (item.name == name) {
            return item;
        }
    }
    items.emplace_back().name = name;
    return items.back();
}

template <typename T>
std::vector<T> AsVector(Listed<T> values)
{
    return {values.first, values.first + values.count};
}

}  // namespace

using opcheck::Json;
using opcheck::JsonList;

OpParamDef& OpParamDef::DataType(Listed<ge::DataType> values) { return Set(types, AsVector(values)); }
OpParamDef& OpParamDef::DataTypeList(Listed<ge::DataType> values) { return Set(anyOfTypes, AsVector(values)); }
OpParamDef& OpParamDef::Format(Listed<ge::Format> values) { return Set(formats, AsVector(values)); }
OpParamDef& OpParamDef::FormatList(Listed<ge::Format> values) { return Set(anyOfFormats, AsVector(values)); }
OpParamDef& OpParamDef::InitValue(const ScalarVar& value) { return Set(initialValues, {value}); }
OpParamDef& OpParamDef::InitValue(const std::vector<ScalarVar>& values) { return Set(initialValues, values); }

OpParamDef& OpParamDef::Follow(const char* input, FollowType what)
{
    if (what == FollowType::ALL || what == FollowType::DTYPE) {
        typeFollows = input;
    }
    if (what == FollowType::ALL || what == FollowType::FORMAT) {
        formatFollows = input;
    }
    if (what == FollowType::ALL || what == FollowType::SHAPE) {
        shapeFollows = input;
    }
    return *this;
}

OpAICoreConfig& OpAICoreConfig::ExtendCfgInfo(const char* key, const char* value)
{
    if (std::strcmp(key, "opFile.value") == 0) {
        opcheckFile = value;
    } else if (std::strcmp(key, "opInterface.value") == 0) {
        opcheckEntry = value;
    }
    return *this;
}

Operands::Operands() = default;
Operands::Operands(const Operands&) = default;
Operands& Operands::operator=(const Operands&) = default;
Operands::~Operands() = default;
OpDef::OpDef(const char* name) { opcheckCore.opcheckName = name; }
OpDef::~OpDef() = default;

OpParamDef& Operands::Input(const char* name) { return Named(opcheckInputs, name); }
OpParamDef& Operands::Output(const char* name) { return Named(opcheckOutputs, name); }
OpAttrDef& OpDef::Attr(const char* name) { return Named(opcheckAttributes, name); }

OpAICoreDef& OpAICoreDef::AddConfig(const char* chip, const OpAICoreConfig& config)
{
    opcheckConfigs[chip] = config;
    return *this;
}

OpAttrDef& OpAttrDef::Bool(bool value) { return Set("Bool", Json(value)); }
OpAttrDef& OpAttrDef::Int(int64_t value) { return Set("Int", Json(value)); }
OpAttrDef& OpAttrDef::Float(float value) { return Set("Float", Json(value)); }
OpAttrDef& OpAttrDef::String(const char* value) { return Set("String", Json(value)); }
OpAttrDef& OpAttrDef::ListBool(std::vector<bool> values) { return Set("ListBool", JsonList(values)); }
OpAttrDef& OpAttrDef::ListInt(std::vector<int64_t> values) { return Set("ListInt", JsonList(values)); }
OpAttrDef& OpAttrDef::ListFloat(std::vector<float> values) { return Set("ListFloat", JsonList(values)); }

}  // namespace ops

gert::OpImplRegisterV2& gert::OpImplRegisterV2::InputsDataDependency(std::initializer_list<int32_t> inputs)
{
    opcheckInputsRead.insert(opcheckInputsRead.end(), inputs);
    return *this;
}

namespace opcheck {
namespace {

std::vector<ops::OpDef* (*)()>& OperatorMakers()
{
    static std::vector<ops::OpDef* (*)()> makers;
    return makers;
}

std::string OperandAsJson(const ops::OpParamDef& operand)
{
    return JsonObject({
        {"name", Json(operand.name)},
        {"is_optional", Json(operand.option == ops::OPTIONAL)},
        {"is_list", Json(operand.option == ops::DYNAMIC)},
        {"types", JsonList(operand.types)},
        {"any_of_types", JsonList(operand.anyOfTypes)},
        {"formats", JsonList(operand.formats)},
        {"any_of_formats", JsonList(operand.anyOfFormats)},
        {"type_follows", Json(operand.typeFollows)},
        {"format_follows", Json(operand.formatFollows)},
        {"shape_follows", Json(operand.shapeFollows)},
        {"initial_values", JsonList(operand.initialValues, [](const ops::ScalarVar& each) { return Json(each.value); })},
        {"is_read_by_host", Json(operand.isReadByHost)},
        {"shape_is_computed", Json(operand.shapeIsComputed)},
    });
}

std::string AttributeAsJson(const ops::OpAttrDef& attribute)
{
    return JsonObject({
        {"name", Json(attribute.name)},
        {"kind", Json(attribute.kind)},
        {"is_optional", Json(attribute.option == ops::OPTIONAL)},
        {"default", attribute.kind.empty() ? "null" : attribute.defaultAsJson},
    });
}

std::string ConfigAsJson(std::pair<std::string, ops::OpAICoreConfig> chipAndConfig)
{
    auto& [chip, config] = chipAndConfig;
    return JsonObject({
        {"chip", Json(chip)},
        {"inputs", JsonList(config.opcheckInputs, OperandAsJson)},
        {"outputs", JsonList(config.opcheckOutputs, OperandAsJson)},
        {"file", Json(config.opcheckFile)},
        {"entry", Json(config.opcheckEntry)},
    });
}

}  // namespace

gert::OpImplRegisterV2& FunctionsOf(const std::string& name)
{
    static std::map<std::string, gert::OpImplRegisterV2> functions;
    return functions[name];
}

bool RegisterOperator(ops::OpDef* (*make)())
{
    OperatorMakers().push_back(make);
    return true;
}

std::vector<ops::OpDef*> MakeOperators()
{
    std::vector<ops::OpDef*> operators;
    for (auto make : OperatorMakers()) {
        operators.push_back(make());
    }
    return operators;
}

std::string OperatorAsJson(const ops::OpDef& definition)
{
    const ops::OpAICoreDef& core = definition.opcheckCore;
    const gert::OpImplRegisterV2& functions = FunctionsOf(core.opcheckName);
    return JsonObject({
        {"name", Json(core.opcheckName)},
        {"inputs", JsonList(definition.opcheckInputs, OperandAsJson)},
        {"outputs", JsonList(definition.opcheckOutputs, OperandAsJson)},
        {"attributes", JsonList(definition.opcheckAttributes, AttributeAsJson)},
        {"configs", JsonList(core.opcheckConfigs, ConfigAsJson)},
        {"inputs_read", JsonList(functions.opcheckInputsRead)},
        {"has_tiling", Json(functions.opcheckTiling != nullptr)},
        {"has_infer_shape", Json(functions.opcheckInferShape != nullptr)},
        {"has_infer_type", Json(functions.opcheckInferType != nullptr)},
        {"launches_if_empty", Json(core.opcheckLaunchesIfEmpty)},
    });
}

}  // namespace opcheck
