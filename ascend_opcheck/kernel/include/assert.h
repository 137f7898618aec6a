// The C library's assert, which in a kernel may go on with a format and its values.
//
// Like the header that it stands in front of, this has no guard: each inclusion looks at NDEBUG anew.
#include_next <assert.h>

#undef assert
#undef ascendc_assert
#ifdef NDEBUG
#define assert(...) void(0)
#else
#define assert(condition, ...) \
    ((condition) ? void(0) : ::opcheck::FailAssertion(__FILE__, __LINE__, __func__, #condition, ##__VA_ARGS__))
#endif
#define ASSERT_MSG(condition, ...) assert(condition, __VA_ARGS__)
#define ascendc_assert assert
