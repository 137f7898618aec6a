// What the parts of the runtime share. It is built without the hooks that watch a kernel's memory.
#pragma once

#include <cstddef>
#include <cstdint>

#include "opcheck/message.h"

namespace opcheck {

// The socket to the model. The host process has one, and each core's process has its own.
extern int channel;
// The block that this process runs, or -1 in the host process.
extern int64_t block;
extern uint64_t blockCount;

void FlushMessages();
// A raw store is reported only after it has happened, so that its bytes can go with it.
void SendPendingStore();
void CatchCrashes();

// See known_replies.cpp. A message about a queue extends the route before its reply is looked for.
void ExtendRoute(const void* bytes, size_t size);
bool RecallReply(Reply& reply);
void RememberReply(Reply reply, uint64_t nextState);

// The return addresses that lead to a place in the program, innermost first. Unused ones are 0.
struct Stack {
    uint64_t frames[10];
};
Stack CurrentStack();

}  // namespace opcheck
