// An index outside one of the kernel's own arrays, such as a local one or one in its tiling data.
//
// The compiler's bounds sanitizer checks each index, and calls this in place of its own library.
#include <string.h>
#include <unistd.h>

#include "runtime.h"

namespace {

// g++ and clang++ lay these two out alike.
struct TypeDescription {
    uint16_t kind;
    // For an integer: bit 0 says that it is signed, and the rest are log2 of its width in bits.
    uint16_t signAndWidth;
    char name[1];  // It goes on to its final zero.
};

struct IndexCheck {
    const char* file;
    uint32_t line;
    uint32_t column;
    const TypeDescription* array;
    const TypeDescription* index;
};

// The index comes in the low bits of a word, whatever its type.
int64_t ValueOf(uint64_t word, const TypeDescription& type)
{
    const bool isSigned = (type.signAndWidth & 1) != 0;
    const int width = 1 << (type.signAndWidth >> 1);
    const int unusedBits = isSigned && width < 64 ? 64 - width : 0;
    return static_cast<int64_t>(word << unusedBits) >> unusedBits;
}

}  // namespace

extern "C" void __ubsan_handle_out_of_bounds(const IndexCheck* check, uint64_t index)
{
    using namespace opcheck;
    if (block < 0) {
        return;  // The host's code is not under test.
    }
    SendPendingStore();
    const Stack stack = CurrentStack();
    Message message(".index", Place("", 0));
    message.Describe("arguments");
    Encode(message, ValueOf(index, *check->index));
    Encode(message, stack.frames);
    message.Attach(check->array->name, strlen(check->array->name));
    message.Ask();
    _exit(2);
}
