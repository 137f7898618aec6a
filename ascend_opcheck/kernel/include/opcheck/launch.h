// Starting a kernel on its blocks: from `<<<>>>`, or from the main() that a case is given.
#pragma once

#include <utility>

#include "opcheck/message.h"
#include "opcheck/untyped.h"

namespace opcheck {

// Runs `body(context)` once for each block, each in a process of its own. Returns when all end.
void Launch(uint64_t blocks, Place place, void (*body)(void*), void* context);

// The build rewrites `kernel<<<blocks, ...>>>(x, y)` as `Launcher(blocks, ...).Of(lambda)(x, y)`.
class Launcher {
public:
    explicit Launcher(uint64_t blocks, Arg = Arg::Absent(), const void* = nullptr, Place place = Place())
        : blocks_(blocks), place_(place)
    {
    }

    template <typename Kernel>
    auto Of(Kernel kernel) const
    {
        return [*this, kernel](auto... arguments) {
            auto body = [&] { kernel(arguments...); };
            Launch(blocks_, place_, [](void* context) { (*static_cast<decltype(body)*>(context))(); }, &body);
        };
    }

private:
    uint64_t blocks_;
    Place place_;
};

// The kernel's side of ACLRT_LAUNCH_KERNEL; see launch_stubs.h.
template <typename... Parameters, size_t... positions>
void LaunchFromStub(
    void (*kernel)(Parameters...), uint32_t blocks, const Untyped* arguments, std::index_sequence<positions...>)
{
    Launcher(blocks).Of(kernel)(arguments[positions].template As<std::decay_t<Parameters>>()...);
}

template <typename... Parameters>
void LaunchFromStub(void (*kernel)(Parameters...), uint32_t blocks, UntypedValues arguments)
{
    Ask(".acl stub", Place(), {}, {sizeof...(Parameters), arguments.size()});
    LaunchFromStub(kernel, blocks, arguments.begin(), std::index_sequence_for<Parameters...>());
}

// Ask the model for a case's argument, or one field of it. It checks that the value fits.
template <typename Declared>
auto CaseValue(size_t position, int field = -1)
{
    using T = std::decay_t<Declared>;
    if constexpr (std::is_pointer_v<T>) {
        return FromBits<T>(Ask(".argument", Place(), {}, {position, field, nullptr}).word);
    } else if constexpr (IS_SCALAR<T>) {
        return FromBits<T>(Ask(".argument", Place(), {}, {position, field, Type<T>()}).word);
    } else {
        Ask(".argument", Place(), {}, {position, field, Type<T>()});  // The model refuses this.
        return T{};
    }
}

// A case's main() specialises this for each argument that it gives as a struct.
template <size_t position>
struct StructArgument {
    using Struct = void;
};

// Copies the bytes to new global memory, and gives its address.
uint64_t PlaceInGlobalMemory(size_t position, const void* bytes, size_t size);

template <typename Parameter, size_t position>
std::decay_t<Parameter> CaseArgument()
{
    using T = std::decay_t<Parameter>;
    using Struct = typename StructArgument<position>::Struct;
    if constexpr (std::is_void_v<Struct>) {
        return CaseValue<T>(position);
    } else {
        Struct value{};
        StructArgument<position>::Fill(value);
        if constexpr (std::is_pointer_v<T>) {
            return FromBits<T>(PlaceInGlobalMemory(position, &value, sizeof(value)));
        } else {
            static_assert(std::is_same_v<T, Struct>, "the parameter takes another type than this struct");
            return value;
        }
    }
}

template <typename... Parameters, size_t... positions>
void RunCase(void (*kernel)(Parameters...), std::index_sequence<positions...>)
{
    const uint64_t blocks = Ask(".parameters", Place(), {}, {sizeof...(Parameters)}).word;
    Launcher(blocks).Of(kernel)(CaseArgument<Parameters, positions>()...);
}

template <typename... Parameters>
void RunCase(void (*kernel)(Parameters...))
{
    RunCase(kernel, std::index_sequence_for<Parameters...>());
}

}  // namespace opcheck
