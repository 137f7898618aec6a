// One call, as a message to the model. kernel/wire.py and kernel/forms.py read what this writes.
//
// A message has a description, which is the same each time that one line makes its call, and 64-bit
// words, which hold the values. The model therefore parses each description only once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <type_traits>

#include "opcheck/scalars.h"

namespace opcheck {

// The model gives out addresses in this range alone; see kernel/addresses.py.
constexpr uint64_t FIRST_DEVICE_ADDRESS = uint64_t{16} << 36;
constexpr uint64_t DEVICE_ADDRESSES = uint64_t{1024} << 36;

inline bool IsDeviceAddress(const volatile void* address)
{
    return reinterpret_cast<uint64_t>(address) - FIRST_DEVICE_ADDRESS < DEVICE_ADDRESSES;
}

// As a defaulted last parameter, this is the line that makes the call.
struct Place {
    explicit constexpr Place(const char* where = __builtin_FILE(), int number = __builtin_LINE())
        : file(where), line(number)
    {
    }
    const char* file;
    int line;
};

// A number, an address with a length, or the id of a mask.
struct Reply {
    uint64_t word;
    uint64_t length;
};

class Message {
public:
    Message(const char* name, Place place);
    Message(const Message&) = delete;

    // Append one token, `kind` or `kind:detail`, to the description.
    void Describe(const char* kind, const char* detail = nullptr);
    void Word(uint64_t word);
    // Bytes that follow the words. They must live until the message is sent.
    void Attach(const void* bytes, size_t size);
    // Where the model's new value for the argument at this position goes, if it gives one.
    void Expect(size_t position, void* variable, size_t size);
    // The call uses a TQue or a TBuf, so its reply may be known already.
    void MarkAsAboutQueue() { isAboutQueue_ = true; }

    // Do not wait for an answer. The model catches up before anything that the program can observe.
    void Send();
    // Wait for the model's answer. Any bytes that come with it go to `bytes`.
    Reply Ask(void* bytes = nullptr, size_t size = 0);
    // Wait for the model's answer, which is text, and print it.
    void AskAndPrint();

private:
    static constexpr size_t MOST_CHARACTERS = 8192;
    static constexpr size_t MOST_WORDS = 256;
    static constexpr size_t MOST_ARGUMENTS = 16;

    void Append(const char* text, char ending);
    void NoteIfAboutQueue() const;
    void PutAll(bool wantsReply);

    char description_[MOST_CHARACTERS];
    uint64_t words_[MOST_WORDS];
    void* variables_[MOST_ARGUMENTS];
    size_t variableSizes_[MOST_ARGUMENTS];
    const void* attached_ = nullptr;
    size_t attachedSize_ = 0;
    size_t characterCount_ = 0;
    size_t wordCount_ = 0;
    uint32_t expected_ = 0;
    bool isAboutQueue_ = false;
};

// Identifies a queue or buffer to the model. A copy of the object shares it.
uint64_t NewHandle();

// The name of an element type as case files spell it, and "?" for any other type.
template <typename T, typename = void>
inline constexpr const char* OTHER_TYPE_NAME = "?";
template <typename T>
inline constexpr const char* OTHER_TYPE_NAME<T, std::void_t<decltype(T::UNMODELLED)>> = T::UNMODELLED;

template <typename Qualified>
constexpr const char* TypeName()
{
    using T = std::remove_cv_t<Qualified>;
    if constexpr (std::is_same_v<T, bool>) {
        return "bool";
    } else if constexpr (std::is_same_v<T, half>) {
        return "half";
    } else if constexpr (std::is_same_v<T, BFloat16>) {
        return "bfloat16";
    } else if constexpr (std::is_floating_point_v<T>) {
        return sizeof(T) == 4 ? "float" : "double";
    } else if constexpr (std::is_enum_v<T>) {
        return TypeName<std::underlying_type_t<T>>();
    } else if constexpr (std::is_void_v<T>) {
        return "uint8";
    } else if constexpr (std::is_integral_v<T> && std::is_signed_v<T>) {
        return sizeof(T) == 1 ? "int8" : sizeof(T) == 2 ? "int16" : sizeof(T) == 4 ? "int32" : "int64";
    } else if constexpr (std::is_integral_v<T>) {
        return sizeof(T) == 1 ? "uint8" : sizeof(T) == 2 ? "uint16" : sizeof(T) == 4 ? "uint32" : "uint64";
    } else {
        return OTHER_TYPE_NAME<T>;
    }
}

template <typename T>
inline constexpr bool IS_SCALAR = std::is_arithmetic_v<T> || std::is_enum_v<T> || IS_FLOAT16<T>;

// The generated header gives each enum of the API its name here. Any other enum is an integer.
template <typename T>
inline constexpr const char* ENUM_NAME = nullptr;

template <typename T>
uint64_t BitsOf(T value)
{
    uint64_t bits = 0;
    __builtin_memcpy(&bits, &value, sizeof(T));
    return bits;
}

template <typename T>
T FromBits(uint64_t bits)
{
    T value;
    __builtin_memcpy(static_cast<void*>(&value), &bits, sizeof(T));
    return value;
}

template <typename T, typename = void>
inline constexpr bool ENCODES_ITSELF = false;
template <typename T>
inline constexpr bool ENCODES_ITSELF<T, std::void_t<decltype(&T::OpcheckEncode)>> = true;

template <typename T>
void Encode(Message& message, const T& value)
{
    if constexpr (IS_SCALAR<T>) {
        if constexpr (ENUM_NAME<T> != nullptr) {
            message.Describe("enum", ENUM_NAME<T>);
        } else {
            message.Describe("number", TypeName<T>());
        }
        message.Word(BitsOf(value));
    } else if constexpr (std::is_array_v<T>) {
        message.Describe("array", TypeName<std::remove_extent_t<T>>());
        for (const auto& item : value) {
            Encode(message, item);
        }
        message.Describe("end");
    } else if constexpr (std::is_null_pointer_v<T>) {
        Encode(message, static_cast<const uint8_t*>(value));
    } else if constexpr (std::is_pointer_v<T>) {
        using Target = std::remove_cv_t<std::remove_pointer_t<T>>;
        if constexpr (ENCODES_ITSELF<Target>) {
            return Encode(message, *value);
        } else if constexpr (std::is_same_v<Target, uint64_t>) {
            // A bitwise mask that has been passed on as a pointer.
            if (value != nullptr && !IsDeviceAddress(value)) {
                const uint64_t mask[2] = {value[0], value[1]};
                return Encode(message, mask);
            }
        }
        message.Describe("pointer", TypeName<Target>());
        message.Word(reinterpret_cast<uint64_t>(value));
    } else if constexpr (ENCODES_ITSELF<T>) {
        value.OpcheckEncode(message);
    } else {
        message.Describe("unknown", TypeName<T>());
    }
}

// Any argument. The model, not the compiler, chooses the overload and converts the value. So it
// sees 256 repeats before they wrap to 0, and the header stays small.
class Arg {
public:
    struct Absent {};

    Arg(Absent) {}
    Arg() : Arg(std::initializer_list<Arg>{}) {}
    Arg(std::initializer_list<Arg> items)
        : encode_(EncodeList), object_(items.begin()), bits_(items.size())
    {
    }

    // A scalar is taken by value, so that a bit-field or a static const member can be passed.
    template <typename T, std::enable_if_t<IS_SCALAR<T>, int> = 0>
    Arg(T value) : encode_(EncodeScalar<T>), bits_(BitsOf(value))
    {
    }

    template <typename T, std::enable_if_t<!IS_SCALAR<T> && !std::is_base_of_v<Arg, T>, int> = 0>
    Arg(const T& object) : encode_(EncodeObject<T>), object_(&object)
    {
    }

    void AddTo(Message& message, size_t position = 0) const
    {
        if (encode_ != nullptr) {
            encode_(message, *this);
        }
        if (variable_ != nullptr) {
            message.Expect(position, variable_, variableSize_);
        }
    }

protected:
    void* variable_ = nullptr;
    size_t variableSize_ = 0;

private:
    template <typename T>
    static void EncodeScalar(Message& message, const Arg& arg)
    {
        Encode(message, FromBits<T>(arg.bits_));
    }

    template <typename T>
    static void EncodeObject(Message& message, const Arg& arg)
    {
        Encode(message, *static_cast<const T*>(arg.object_));
    }

    static void EncodeList(Message& message, const Arg& arg)
    {
        message.Describe("list");
        for (uint64_t index = 0; index < arg.bits_; ++index) {
            static_cast<const Arg*>(arg.object_)[index].AddTo(message);
        }
        message.Describe("end");
    }

    void (*encode_)(Message&, const Arg&) = nullptr;
    const void* object_ = nullptr;
    uint64_t bits_ = 0;
};

// An argument at a position where some overload takes a reference, and may change the variable.
class Variable : public Arg {
public:
    Variable() = default;
    Variable(std::initializer_list<Arg> items) : Arg(items) {}

    template <typename T>
    Variable(T&& value) : Arg(value)
    {
        using Target = std::remove_reference_t<T>;
        if constexpr (std::is_lvalue_reference_v<T> && !std::is_const_v<Target>) {
            variable_ = const_cast<std::remove_cv_t<Target>*>(&value);
            variableSize_ = sizeof(Target);
        }
    }
};

// Reg::Add and Add would be ambiguous if both took anything, so their first parameters are choosy.
template <typename T, typename = void>
inline constexpr bool BELONGS_TO_REG = std::is_pointer_v<T>;
template <typename T>
inline constexpr bool BELONGS_TO_REG<T, typename T::OpcheckRegister> = true;

template <bool ForReg>
class FirstArg : public Variable {
public:
    template <typename T, std::enable_if_t<BELONGS_TO_REG<std::decay_t<T>> == ForReg, int> = 0>
    FirstArg(T&& value) : Variable(static_cast<T&&>(value))
    {
    }
};

// A type as a template argument.
template <typename T>
struct Type {
    void OpcheckEncode(Message& message) const { message.Describe("type", TypeName<T>()); }
};

using Args = std::initializer_list<Arg>;
void Send(const char* name, Place place, Args templates, Args arguments);
Reply Ask(const char* name, Place place, Args templates, Args arguments);
void AskAndPrint(const char* name, Place place, Args templates, Args arguments);

template <typename T>
T ResultOf(Reply reply)
{
    if constexpr (IS_SCALAR<T> || std::is_pointer_v<T>) {
        return FromBits<T>(reply.word);
    } else {
        return T(reply);
    }
}

}  // namespace opcheck
