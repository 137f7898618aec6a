// Replies about queues and TBufs that the model need not give again.
//
// A loop over tiles asks for the same few buffers in turn, and each wait for a reply costs two
// switches of process. So the model numbers the states of a core's queues (kernel/queue_states.py),
// and the same calls from the same state get the reply that they got before. The model still
// carries out every call, and nothing here knows what a queue does.
#include "runtime.h"

namespace opcheck {
namespace {

// The last state that the model named, and a digest of the messages about queues since then.
struct Route {
    uint64_t state;
    uint64_t digest;
};

struct KnownReply {
    Route route;
    Reply reply;
    uint64_t nextState;
};

// The digest is FNV-1a.
constexpr uint64_t EMPTY_DIGEST = 0xcbf29ce484222325;
constexpr uint64_t DIGEST_PRIME = 0x100000001b3;
constexpr size_t MOST_REPLIES = 1021;

Route route = {0, EMPTY_DIGEST};
KnownReply knownReplies[MOST_REPLIES];

// A newer reply may take an older one's entry, which is then only asked for again.
KnownReply& EntryOfRoute() { return knownReplies[(route.digest + route.state) % MOST_REPLIES]; }

}  // namespace

void ExtendRoute(const void* bytes, size_t size)
{
    for (size_t index = 0; index < size; ++index) {
        route.digest = (route.digest ^ static_cast<const unsigned char*>(bytes)[index]) * DIGEST_PRIME;
    }
}

bool RecallReply(Reply& reply)
{
    const KnownReply& known = EntryOfRoute();
    if (known.route.state != route.state || known.route.digest != route.digest) {
        return false;
    }
    reply = known.reply;
    route = {known.nextState, EMPTY_DIGEST};
    return true;
}

void RememberReply(Reply reply, uint64_t nextState)
{
    EntryOfRoute() = {route, reply, nextState};
    route = {nextState, EMPTY_DIGEST};
}

}  // namespace opcheck
