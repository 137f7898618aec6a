// The tiling data's bytes, its fields as text, and the key of a template.
#include "opcheck/logging.h"
#include "opcheck/template_keys.h"
#include "program.h"

using optiling::TilingDef;

namespace opcheck {
namespace {

struct ShownField {
    std::string name;
    const void* address;
    std::vector<std::string> values;
};
std::vector<ShownField> shownFields;

std::map<std::string, const TilingDef*>& RegisteredStructs()
{
    static std::map<std::string, const TilingDef*> structs;
    return structs;
}

const void* ValueOf(const TilingDef& data, const TilingDef::Field& field) { return reinterpret_cast<const char*>(&data) + field.offset; }
const TilingDef& NestedIn(const TilingDef& data, const TilingDef::Field& field) { return *static_cast<const TilingDef*>(ValueOf(data, field)); }

void PadTo(size_t multiple, std::string& bytes) { bytes.resize((bytes.size() + multiple - 1) / multiple * multiple); }

std::string BytesOf(const TilingDef& data)
{
    std::string bytes;
    for (const TilingDef::Field& field : data.opcheckFields) {
        if (field.type == nullptr) {
            PadTo(8, bytes);
            bytes += BytesOf(NestedIn(data, field));
        } else {
            PadTo(field.elementSize, bytes);
            bytes.append(static_cast<const char*>(ValueOf(data, field)), field.elementSize * std::max<size_t>(field.length, 1));
        }
    }
    PadTo(8, bytes);
    return bytes;
}

void ShowFields(const std::string& prefix, const TilingDef& data)
{
    for (const TilingDef::Field& field : data.opcheckFields) {
        if (field.type == nullptr) {
            ShowFields(prefix + field.name + ".", NestedIn(data, field));
        } else {
            field.show(prefix + field.name, ValueOf(data, field));
        }
    }
}

std::string StructAsJson(const TilingDef& data)
{
    auto fieldAsJson = [&](const TilingDef::Field& field) {
        const std::string type = field.type == nullptr ? StructAsJson(NestedIn(data, field)) : Json(field.type);
        return JsonObject({{"name", Json(field.name)}, {"type", type}, {"length", Json(field.length)}});
    };
    return JsonObject({{"name", Json(data.opcheckName)}, {"fields", JsonList(data.opcheckFields, fieldAsJson)}});
}

// A list, or else the number of ranges, the two ends of each, and then any further values.
std::vector<uint64_t> DeclaredValues(const std::vector<uint64_t>& declared)
{
    std::vector<uint64_t> values;
    size_t next = 1;
    if (declared.at(0) != ASCENDC_TPL_UI_LIST) {
        for (next = 2; next < 2 + 2 * declared.at(1); next += 2) {
            for (uint64_t value = declared.at(next); value <= declared.at(next + 1); ++value) {
                values.push_back(value);
            }
        }
    }
    values.insert(values.end(), declared.begin() + static_cast<ptrdiff_t>(next), declared.end());
    return values;
}

}  // namespace

bool RegisterTilingData(const char* owner, const TilingDef* example) { return RegisteredStructs().emplace(owner, example).second; }

std::string TilingStructsAsJson()
{
    return JsonList(RegisteredStructs(), [](const auto& each) { return "[" + Json(each.first) + "," + StructAsJson(*each.second) + "]"; });
}

void ForgetFields() { shownFields.clear(); }

void ShowField(const std::string& name, const void* address, const std::string& value)
{
    if (shownFields.empty() || shownFields.back().name != name) {
        shownFields.push_back({name, address, {}});
    }
    shownFields.back().values.push_back(value);
}

std::string FloatText(double value)
{
    char text[32];
    std::snprintf(text, sizeof(text), "%.7g", value);
    return text;
}

std::string FieldsAsJson()
{
    std::stable_sort(shownFields.begin(), shownFields.end(), [](const auto& a, const auto& b) { return a.address < b.address; });
    return JsonList(shownFields, [](const ShownField& field) { return "[" + Json(field.name) + "," + JsonList(field.values) + "]"; });
}

uint64_t PackKey(const char* file, int line, const std::vector<TemplateParameter>& parameters, const std::vector<uint64_t>& arguments)
{
    if (arguments.size() != parameters.size()) {
        LogError(file, line, "the key is given %zu values, but ASCENDC_TPL_ARGS_DECL has %zu", arguments.size(), parameters.size());
        return UINT64_MAX;
    }
    uint64_t key = 0;
    int shift = 0;
    for (size_t index = 0; index < parameters.size(); ++index) {
        const TemplateParameter& parameter = parameters[index];
        uint64_t packed = arguments[index];
        bool isDeclared = true;
        if (!parameter.declared.empty()) {
            const std::vector<uint64_t> values = DeclaredValues(parameter.declared);
            packed = static_cast<uint64_t>(std::find(values.begin(), values.end(), packed) - values.begin());
            isDeclared = packed < values.size();
        }
        const bool fits = shift + parameter.bits <= 64 && (parameter.bits == 64 || packed >> parameter.bits == 0);
        if (!isDeclared || !fits) {
            LogError(file, line, "ASCENDC_TPL_ARGS_DECL has no place for %s = %s", parameter.name, Json(arguments[index]).c_str());
            return UINT64_MAX;
        }
        key |= packed << shift;
        shift += parameter.bits;
    }
    return key;
}

}  // namespace opcheck

size_t TilingDef::GetDataSize() const { return opcheck::BytesOf(*this).size(); }

void TilingDef::SaveToBuffer(void* data, size_t capacity) const
{
    const std::string bytes = opcheck::BytesOf(*this);
    if (memcpy_s(data, capacity, bytes.data(), bytes.size()) != EOK) {
        opcheck::LogError("", 0, "SaveToBuffer has room for %zu bytes, but %s has %zu", capacity, opcheckName, bytes.size());
        return;
    }
    opcheck::ForgetFields();
    opcheck::ShowFields("", *this);
}
