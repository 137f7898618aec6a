// What the parts of the host program share. A project's own files never see this.
#pragma once

#include <string>
#include <vector>

#include "opcheck/op_def.h"
#include "opcheck/tiling_data.h"

namespace opcheck {

// The program answers in lines of JSON, each `[name, value]`, so that a crash loses nothing.
void Answer(const char* name, const std::string& json);

inline std::string Json(bool value) { return value ? "true" : "false"; }
std::string Json(const std::string& text);
inline std::string Json(const char* text) { return Json(std::string(text)); }
std::string Json(double value);

template <typename T, typename = std::enable_if_t<std::is_integral_v<T> || std::is_enum_v<T>>>
std::string Json(T value)
{
    return std::to_string(value);
}

template <typename Items, typename Convert>
std::string JsonList(const Items& items, Convert convert)
{
    std::string text;
    for (const auto& item : items) {
        text += (text.empty() ? "" : ",") + convert(item);
    }
    return "[" + text + "]";
}

template <typename Items>
std::string JsonList(const Items& items)
{
    return JsonList(items, [](typename Items::value_type item) { return Json(item); });
}

// The values are JSON already.
std::string JsonObject(std::initializer_list<std::pair<const char*, std::string>> members);

std::vector<ops::OpDef*> MakeOperators();
std::string OperatorAsJson(const ops::OpDef& definition);
std::string TilingStructsAsJson();
std::string FieldsAsJson();

}  // namespace opcheck
