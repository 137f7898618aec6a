// A kernel's printf and assert.
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "opcheck/debug.h"
#include "runtime.h"

namespace opcheck {

bool kernelsPrint = true;

namespace {

// `conversion` is "%" with any flags, width and precision. The value's own type replaces its size.
int WriteValue(FILE* stream, const char* conversion, int length, char letter, Untyped value)
{
    const bool isInteger = strchr("diouxX", letter) != nullptr;
    char format[32];
    snprintf(format, sizeof(format), "%.*s%s%c", length < 24 ? length : 24, conversion, isInteger ? "ll" : "", letter);
    if (isInteger) {
        return fprintf(stream, format, static_cast<unsigned long long>(value.word));
    }
    if (letter == 's' || letter == 'p') {
        return fprintf(stream, format, reinterpret_cast<const char*>(value.word));
    }
    if (letter == 'c') {
        return fprintf(stream, format, static_cast<int>(value.word));
    }
    return fprintf(stream, format, value.real);
}

// A conversion that is unknown, or has no value left, is printed as it stands.
int Write(FILE* stream, const char* format, UntypedValues values)
{
    const Untyped* next = values.begin();
    int written = 0;
    while (*format != '\0') {
        if (format[0] == '%' && format[1] != '%' && next != values.end()) {
            const size_t length = 1 + strspn(format + 1, "-+ #.0123456789");
            const char* letter = format + length + strspn(format + length, "hljzt");
            if (*letter != '\0' && strchr("diouxXspcfFeEgG", *letter) != nullptr) {
                written += WriteValue(stream, format, static_cast<int>(length), *letter, *next++);
                format = letter + 1;
                continue;
            }
        }
        fputc(*format, stream);
        ++written;
        format += format[0] == '%' && format[1] == '%' ? 2 : 1;
    }
    return written;
}

// A core runs ahead of the model. Asking it for the tag waits for the core's turn, which keeps the
// cores' lines in one order.
void PrintTag(Place place) { AskAndPrint(".tag", place, {}, {}); }

}  // namespace

int PrintOnCore(const char* format, UntypedValues values)
{
    if (!kernelsPrint) {
        return 0;
    }
    PrintTag(Place("", 0));
    const int written = Write(stdout, format, values);
    fflush(stdout);
    return written;
}

void ReportAssertion(Place place, const char* function, const char* condition, const char* format, UntypedValues values)
{
    if (block < 0) {
        fflush(stdout);
        __assert_fail(condition, place.file, static_cast<unsigned>(place.line), function);
    }
    char* text = nullptr;
    size_t size = 0;
    FILE* stream = open_memstream(&text, &size);
    const int start = fprintf(stream, "%s%s", condition, format[0] != '\0' ? ": " : "");
    Write(stream, format, values);
    fclose(stream);

    PrintTag(place);
    fprintf(stdout, "[ASSERT] %s:%d: %s: Assertion `%s' failed.", place.file, place.line, function, condition);
    fprintf(stdout, "%s%s", format[0] != '\0' ? " " : "", text + start);
    if (size == 0 || text[size - 1] != '\n') {
        fputc('\n', stdout);
    }
    fflush(stdout);
    Message message(".assert", place);
    message.Describe("arguments");
    message.Attach(text, size);
    message.Ask();
    _exit(2);
}

}  // namespace opcheck

// The linker sends here what debug.h's template does not take: std::printf, and a format alone.
extern "C" int __wrap_printf(const char* format, ...)
{
    using namespace opcheck;
    const bool isOnCore = block >= 0;
    if (isOnCore && !kernelsPrint) {
        return 0;
    }
    if (isOnCore) {
        PrintTag(Place("", 0));
    }
    va_list values;
    va_start(values, format);
    const int written = vprintf(format, values);
    va_end(values);
    if (isOnCore) {
        fflush(stdout);
    }
    return written;
}
