// The tiling data's fields as text, for the report of a failing case.
#pragma once

#include <cstddef>
#include <string>
#include <type_traits>

namespace opcheck {

void ForgetFields();
// `address` puts the fields in order. Calls with one name, for an array's elements, make one field.
void ShowField(const std::string& name, const void* address, const std::string& value);
std::string FloatText(double value);

// C++ cannot list a struct's members, so the build reads their names from the source, and defines
// this at the end of each file: one ShowMember for each name.
template <typename Struct>
void ShowMembers(const std::string& prefix, const Struct& value);

template <typename T>
void Show(const std::string& name, const T& value)
{
    if constexpr (std::is_array_v<T>) {
        for (size_t index = 0; index < std::extent_v<T>; ++index) {
            const bool ofStructs = std::is_class_v<std::remove_all_extents_t<T>>;
            Show(ofStructs ? name + "[" + std::to_string(index) + "]" : name, value[index]);
        }
    } else if constexpr (std::is_floating_point_v<T>) {
        ShowField(name, &value, FloatText(value));
    } else if constexpr (std::is_enum_v<T>) {
        ShowField(name, &value, std::to_string(static_cast<long long>(value)));
    } else if constexpr (std::is_integral_v<T>) {
        ShowField(name, &value, std::to_string(value));
    } else if constexpr (std::is_class_v<T>) {
        ShowMembers(name + ".", value);
    }
}

// `address` compiles only for a struct that has this member.
template <typename Struct, typename Address>
void ShowMember(const std::string& name, const Struct& value, Address address)
{
    if constexpr (std::is_invocable_v<Address, const Struct&>) {
        Show(name, *address(value));
    }
}

}  // namespace opcheck
