// Messages to the model, and its replies. kernel/wire.py has the format.
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "runtime.h"

namespace opcheck {

int channel = -1;

namespace {

char outgoing[1 << 16];
size_t outgoingSize = 0;
uint64_t lastHandle = 0;

// This runs before the program's own static objects are made, as they may already make calls.
__attribute__((constructor(101))) void Connect()
{
    const char* descriptor = getenv("OPCHECK_CHANNEL");
    if (descriptor == nullptr) {
        fputs("This program runs only under opcheck.\n", stderr);
        _exit(2);
    }
    channel = atoi(descriptor);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    atexit(FlushMessages);
}

// Transfers all the bytes. If the model has gone, there is nothing left to do.
template <typename Transfer, typename Byte>
void TransferAll(Transfer transfer, Byte* bytes, size_t size)
{
    while (size > 0) {
        const ssize_t done = transfer(channel, bytes, size);
        if (done < 0 && errno == EINTR) {
            continue;
        }
        if (done <= 0) {
            _exit(2);
        }
        bytes += done;
        size -= static_cast<size_t>(done);
    }
}

void Put(const void* bytes, size_t size)
{
    if (outgoingSize + size > sizeof(outgoing)) {
        FlushMessages();
    }
    if (size > sizeof(outgoing)) {
        TransferAll(write, static_cast<const char*>(bytes), size);
    } else if (size > 0) {
        memcpy(outgoing + outgoingSize, bytes, size);
        outgoingSize += size;
    }
}

void Take(void* bytes, size_t size) { TransferAll(read, static_cast<char*>(bytes), size); }

struct ReplyHeader {
    Reply result;
    uint64_t queueState;
    uint64_t changeCount;
    uint64_t byteCount;
};

ReplyHeader AwaitReply()
{
    FlushMessages();
    ReplyHeader header;
    Take(&header, sizeof(header));
    return header;
}

void Fill(Message& message, Args templates, Args arguments)
{
    for (const Arg& each : templates) {
        each.AddTo(message);
    }
    message.Describe("arguments");
    size_t position = 0;
    for (const Arg& each : arguments) {
        each.AddTo(message, position++);
    }
    SendPendingStore();
}

}  // namespace

void FlushMessages()
{
    TransferAll(write, outgoing, outgoingSize);
    outgoingSize = 0;
}

uint64_t NewHandle() { return ++lastHandle; }

Message::Message(const char* name, Place place)
{
    char line[16];
    snprintf(line, sizeof(line), "%d", place.line);
    Append(name, '\0');
    Append(place.file, '\0');
    Append(line, '\0');
}

void Message::Append(const char* text, char ending)
{
    const size_t length = strlen(text);
    if (characterCount_ + length >= MOST_CHARACTERS) {
        abort();
    }
    memcpy(description_ + characterCount_, text, length);
    characterCount_ += length;
    description_[characterCount_++] = ending;
}

void Message::Describe(const char* kind, const char* detail)
{
    Append(kind, detail == nullptr ? ' ' : ':');
    if (detail != nullptr) {
        Append(detail, ' ');
    }
}

void Message::Word(uint64_t word)
{
    if (wordCount_ == MOST_WORDS) {
        abort();
    }
    words_[wordCount_++] = word;
}

void Message::Attach(const void* bytes, size_t size)
{
    attached_ = bytes;
    attachedSize_ = size;
}

void Message::Expect(size_t position, void* variable, size_t size)
{
    expected_ |= 1u << position;
    variables_[position] = variable;
    variableSizes_[position] = size;
}

void Message::NoteIfAboutQueue() const
{
    if (isAboutQueue_) {
        ExtendRoute(description_, characterCount_);
        ExtendRoute(words_, wordCount_ * sizeof(uint64_t));
    }
}

void Message::PutAll(bool wantsReply)
{
    const struct {
        uint16_t wantsReply;
        uint16_t characterCount;
        uint32_t wordCount;
        uint64_t attachedSize;
    } header = {wantsReply, static_cast<uint16_t>(characterCount_), static_cast<uint32_t>(wordCount_), attachedSize_};
    Put(&header, sizeof(header));
    Put(description_, characterCount_);
    Put(words_, wordCount_ * sizeof(uint64_t));
    Put(attached_, attachedSize_);
}

void Message::Send()
{
    NoteIfAboutQueue();
    PutAll(false);
}

Reply Message::Ask(void* bytes, size_t size)
{
    NoteIfAboutQueue();
    Reply known;
    if (isAboutQueue_ && RecallReply(known)) {
        PutAll(false);
        return known;
    }
    PutAll(true);
    const ReplyHeader header = AwaitReply();
    if (header.queueState != 0) {
        RememberReply(header.result, header.queueState);
    }
    for (uint64_t index = 0; index < header.changeCount; ++index) {
        struct {
            uint64_t position;
            uint64_t word;
        } change;
        Take(&change, sizeof(change));
        if ((expected_ >> change.position & 1) != 0 && variableSizes_[change.position] <= sizeof(change.word)) {
            memcpy(variables_[change.position], &change.word, variableSizes_[change.position]);
        }
    }
    if (header.byteCount > size) {
        abort();
    }
    Take(bytes, header.byteCount);
    return header.result;
}

void Message::AskAndPrint()
{
    PutAll(true);
    char text[4096];
    for (uint64_t left = AwaitReply().byteCount; left > 0;) {
        const size_t size = left < sizeof(text) ? left : sizeof(text);
        Take(text, size);
        fwrite(text, 1, size, stdout);
        left -= size;
    }
    fflush(stdout);
}

void Send(const char* name, Place place, Args templates, Args arguments)
{
    Message message(name, place);
    Fill(message, templates, arguments);
    message.Send();
}

Reply Ask(const char* name, Place place, Args templates, Args arguments)
{
    Message message(name, place);
    Fill(message, templates, arguments);
    return message.Ask();
}

void AskAndPrint(const char* name, Place place, Args templates, Args arguments)
{
    Message message(name, place);
    Fill(message, templates, arguments);
    message.AskAndPrint();
}

}  // namespace opcheck
