// Tiling data in the BEGIN_TILING_DATA_DEF style. The kernel gets a plain struct of the same layout.
#pragma once

#include "opcheck/fields.h"
#include "opcheck/secure.h"
#include "opcheck/types.h"

namespace optiling {

class TilingDef {
public:
    struct Field {
        const char* name;
        // A built-in type's name, or null for a nested TilingDef.
        const char* type;
        size_t elementSize;
        // 0 for a field that is no array.
        size_t length;
        // From the start of this object, so that it holds for a copy too.
        ptrdiff_t offset;
        void (*show)(const std::string& name, const void* value);
    };

    explicit TilingDef(const char* name) : opcheckName(name) {}
    // Each field lies on a multiple of its size. A struct starts and ends on a multiple of 8.
    size_t GetDataSize() const;
    void SaveToBuffer(void* data, size_t capacity) const;

    const char* opcheckName;
    std::vector<Field> opcheckFields;

protected:
    template <typename T>
    bool OpcheckAdd(const char* name, const T& member)
    {
        using Element = std::remove_extent_t<T>;
        const ptrdiff_t offset = reinterpret_cast<const char*>(&member) - reinterpret_cast<const char*>(this);
        if constexpr (std::is_base_of_v<TilingDef, T>) {
            opcheckFields.push_back({name, nullptr, 0, 0, offset, nullptr});
        } else {
            auto show = [](const std::string& path, const void* value) { opcheck::Show(path, *static_cast<const T*>(value)); };
            opcheckFields.push_back({name, OpcheckTypeName<Element>(), sizeof(Element), std::extent_v<T>, offset, show});
        }
        return true;
    }

private:
    template <typename T>
    static constexpr const char* OpcheckTypeName()
    {
        static_assert(std::is_arithmetic_v<T> || std::is_enum_v<T>, "a tiling field must be a number");
        if (std::is_same_v<T, bool>) {
            return "bool";
        }
        if (std::is_floating_point_v<T>) {
            return sizeof(T) == 4 ? "float" : "double";
        }
        if (std::is_signed_v<T>) {
            return sizeof(T) == 1 ? "signed char" : sizeof(T) == 2 ? "short" : sizeof(T) == 4 ? "int" : "long";
        }
        return sizeof(T) == 1 ? "unsigned char" : sizeof(T) == 2 ? "unsigned short" : sizeof(T) == 4 ? "unsigned" : "unsigned long";
    }
};

}  // namespace optiling

namespace opcheck {
// `owner` is an operator's name, perhaps with `_KEY` after it.
bool RegisterTilingData(const char* owner, const optiling::TilingDef* example);
}  // namespace opcheck

#define BEGIN_TILING_DATA_DEF(name)             \
    class name : public ::optiling::TilingDef { \
    public:                                     \
        name() : ::optiling::TilingDef(#name) {}

#define TILING_DATA_FIELD_DEF(type, name)              \
    void set_##name(type value) { name##_ = value; }   \
    type get_##name() const { return name##_; }        \
    type name##_{};                                    \
    bool opcheckHas_##name = OpcheckAdd(#name, name##_);

#define TILING_DATA_FIELD_DEF_ARR(type, length, name)                                      \
    void set_##name(const type* values) { std::memmove(name##_, values, sizeof(name##_)); } \
    type* get_##name() const { return const_cast<type*>(name##_); }                        \
    type name##_[length]{};                                                                \
    bool opcheckHas_##name = OpcheckAdd(#name, name##_);

#define TILING_DATA_FIELD_DEF_STRUCT(type, name) \
    type name;                                   \
    bool opcheckHas_##name = OpcheckAdd(#name, name);

#define END_TILING_DATA_DEF };

#define REGISTER_TILING_DATA_CLASS(owner, name) \
    [[maybe_unused]] static const bool opcheckData_##owner##_##name = ::opcheck::RegisterTilingData(#owner, new name);
