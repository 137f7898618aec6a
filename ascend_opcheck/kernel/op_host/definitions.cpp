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

}  // namespace

using opcheck::Json;
using opcheck::JsonList;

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
        {"file", Json(config.opcheckSettings["opFile.value"])},
        {"entry", Json(config.opcheckSettings["opInterface.value"])},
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
        {"launches_if_empty", Json(core.opcheckLaunchesIfEmpty)},
    });
}

}  // namespace opcheck
