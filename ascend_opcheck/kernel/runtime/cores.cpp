// One process for each core, so that statics stay apart and a crash ends only the case.
#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include <unwind.h>

#include "runtime.h"

extern "C" [[noreturn]] void __real___assert_fail(const char*, const char*, unsigned, const char*);

namespace opcheck {

int64_t block = -1;
uint64_t blockCount = 0;

namespace {

char signalStack[1 << 17];  // The usual stack may be what has overflowed.
bool isAtLineStart = true;

void ReportSignal(int number)
{
    const Stack stack = CurrentStack();
    Ask(".signal", Place("", 0), {}, {number, stack.frames});
    _exit(2);
}

// The model sends a block's index with its own socket, or an index alone when the launch is over.
int ReceiveChannel(int64_t& index)
{
    iovec data = {&index, sizeof(index)};
    alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    msghdr message = {};
    message.msg_iov = &data;
    message.msg_iovlen = 1;
    message.msg_control = control;
    message.msg_controllen = sizeof(control);
    ssize_t received = 0;
    do {
        received = recvmsg(channel, &message, 0);
    } while (received < 0 && errno == EINTR);
    if (received != sizeof(index)) {
        _exit(2);
    }
    int descriptor = -1;
    if (const cmsghdr* header = CMSG_FIRSTHDR(&message)) {
        memcpy(&descriptor, CMSG_DATA(header), sizeof(descriptor));
    }
    return descriptor;
}

[[noreturn]] void RunCore(int ownChannel, int64_t index, void (*body)(void*), void* context)
{
    close(channel);
    channel = ownChannel;
    block = index;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    CatchCrashes();
    Send(".start", Place("", 0), {}, {getpid()});
    FlushMessages();
    body(context);
    fflush(stdout);
    Send(".end", Place("", 0), {}, {});
    FlushMessages();
    _exit(0);
}

}  // namespace

Stack CurrentStack()
{
    struct Walk {
        Stack stack;
        size_t count;
    } walk = {};
    _Unwind_Backtrace(
        [](_Unwind_Context* context, void* state) {
            Walk& sofar = *static_cast<Walk*>(state);
            // A return address belongs to the statement after the call, so step back into the call.
            int isExact = 0;
            const uint64_t address = _Unwind_GetIPInfo(context, &isExact);
            sofar.stack.frames[sofar.count++] = isExact != 0 ? address : address - 1;
            return sofar.count < sizeof(Stack) / sizeof(uint64_t) ? _URC_NO_REASON : _URC_END_OF_STACK;
        },
        &walk);
    return walk.stack;
}

// SIGALRM comes from the model, which wants to know where a core is when its time is up.
void CatchCrashes()
{
    stack_t stack = {};
    stack.ss_sp = signalStack;
    stack.ss_size = sizeof(signalStack);
    sigaltstack(&stack, nullptr);
    struct sigaction action = {};
    action.sa_handler = ReportSignal;
    action.sa_flags = static_cast<int>(SA_ONSTACK | SA_RESETHAND);
    for (int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGALRM}) {
        sigaction(number, &action, nullptr);
    }
}

void Launch(uint64_t blocks, Place place, void (*body)(void*), void* context)
{
    fflush(nullptr);  // Or each core would print what is still buffered.
    blockCount = blocks;
    Send(".launch", place, {}, {blocks});
    FlushMessages();
    uint64_t running = 0;
    int64_t index = 0;
    for (int ownChannel = ReceiveChannel(index); ownChannel >= 0; ownChannel = ReceiveChannel(index)) {
        const pid_t process = fork();
        if (process == 0) {
            RunCore(ownChannel, index, body, context);
        }
        close(ownChannel);
        running += process > 0 ? 1 : 0;
        while (running > 0 && waitpid(-1, nullptr, WNOHANG) > 0) {
            --running;
        }
    }
    while (running > 0 && wait(nullptr) > 0) {
        --running;
    }
}

uint64_t PlaceInGlobalMemory(size_t position, const void* bytes, size_t size)
{
    Message message(".struct", Place("", 0));
    message.Describe("arguments");
    Encode(message, position);
    message.Attach(bytes, size);
    return message.Ask().word;
}

[[noreturn]] void FailAssertion(Place place, const char* condition, const char* format, ...)
{
    if (block < 0) {
        __real___assert_fail(condition, place.file, static_cast<unsigned>(place.line), "");
    }
    char text[1024];
    const int length = snprintf(text, sizeof(text) / 2, "%.500s%s", condition, format[0] != '\0' ? ": " : "");
    va_list values;
    va_start(values, format);
    vsnprintf(text + length, sizeof(text) / 2, format, values);
    va_end(values);
    Ask(".catch up", place, {}, {});
    printf("[ASSERT] %s:%d: Assertion `%s' failed.%s\n", place.file, place.line, condition, text + strnlen(condition, 500));
    Message message(".assert", place);
    message.Describe("arguments");
    message.Attach(text, strlen(text));
    message.Ask();
    _exit(2);
}

}  // namespace opcheck

// The linker sends the program's calls of printf and of the C library's assert here.

extern "C" int __wrap_printf(const char* format, ...)
{
    using namespace opcheck;
    if (block >= 0) {
        // A core runs ahead of the model. Waiting for its turn keeps the cores' lines in one order.
        Ask(".catch up", Place("", 0), {}, {});
        if (isAtLineStart) {
            fprintf(stdout, "[AIV Block %d/%d] ", static_cast<int>(block), static_cast<int>(blockCount));
        }
        const size_t length = strlen(format);
        isAtLineStart = length > 0 && format[length - 1] == '\n';
    }
    va_list values;
    va_start(values, format);
    const int written = vprintf(format, values);
    va_end(values);
    if (block >= 0) {
        fflush(stdout);
    }
    return written;
}

extern "C" [[noreturn]] void __wrap___assert_fail(const char* condition, const char* file, unsigned line, const char*)
{
    opcheck::FailAssertion(opcheck::Place(file, static_cast<int>(line)), condition, "");
}
