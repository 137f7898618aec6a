// One process for each core, so that statics stay apart and a crash ends only the case.
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include <unwind.h>

#include "runtime.h"

namespace opcheck {

int64_t block = -1;
uint64_t blockCount = 0;

namespace {

char signalStack[1 << 17];  // The usual stack may be what has overflowed.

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

}  // namespace opcheck
