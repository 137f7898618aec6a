// The logging and checking macros. Errors are printed, and the first gives a failure its line.
#pragma once

#include "opcheck/contexts.h"

namespace opcheck {

void LogError(const char* file, int line, const char* format, ...);

template <typename T>
auto Printable(const T& value)
{
    if constexpr (std::is_same_v<T, std::string>) {
        return value.c_str();
    } else {
        return value;
    }
}

// The first argument is the operator's name or its context, or else the whole message.
template <typename First, typename... Rest>
void LogErrorOf(const char* file, int line, const First& first, const Rest&... rest)
{
    if constexpr (sizeof...(Rest) == 0) {
        LogError(file, line, "%s", Printable(first));
    } else {
        LogError(file, line, Printable(rest)...);
    }
}

template <typename First, typename... Rest>
void LogInvalid(const char* file, int line, const char* what, const First&, const Rest&... details)
{
    std::ostringstream text;
    ((text << ": " << details), ...);
    LogError(file, line, "invalid %s%s", what, text.str().c_str());
}

}  // namespace opcheck

#define OP_LOGD(...) ((void)0)
#define OP_LOGI(...) ((void)0)
#define OP_LOGW(...) ((void)0)
#define OP_LOGE(...) ::opcheck::LogErrorOf(__FILE__, __LINE__, __VA_ARGS__)
#define OP_LOGE_WITHOUT_REPORT(...) OP_LOGE(__VA_ARGS__)
#define VECTOR_INNER_ERR_REPORT_TILIING(...) OP_LOGE(__VA_ARGS__)
#define REPORT_INNER_ERR_MSG(...) OP_LOGE(__VA_ARGS__)

#define OPCHECK_LOG_INVALID(what, ...) ::opcheck::LogInvalid(__FILE__, __LINE__, what, __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPE(...) OPCHECK_LOG_INVALID("type", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPE_WITH_REASON(...) OPCHECK_LOG_INVALID("type", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPES_WITH_REASON(...) OPCHECK_LOG_INVALID("types", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_DTYPE(...) OPCHECK_LOG_INVALID("type", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPE(...) OPCHECK_LOG_INVALID("shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPE_WITH_REASON(...) OPCHECK_LOG_INVALID("shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPES_WITH_REASON(...) OPCHECK_LOG_INVALID("shapes", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIM(...) OPCHECK_LOG_INVALID("rank", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIM_WITH_REASON(...) OPCHECK_LOG_INVALID("rank", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE(...) OPCHECK_LOG_INVALID("value", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE_WITH_REASON(...) OPCHECK_LOG_INVALID("value", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUES_WITH_REASON(...) OPCHECK_LOG_INVALID("values", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIMS_WITH_REASON(...) OPCHECK_LOG_INVALID("ranks", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZE(...) OPCHECK_LOG_INVALID("size", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZE_WITH_REASON(...) OPCHECK_LOG_INVALID("size", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZES_WITH_REASON(...) OPCHECK_LOG_INVALID("sizes", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMAT(...) OPCHECK_LOG_INVALID("format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMATS_WITH_REASON(...) OPCHECK_LOG_INVALID("formats", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_STRIDE(...) OPCHECK_LOG_INVALID("stride", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_LISTSIZE(...) OPCHECK_LOG_INVALID("length of list", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_TENSORNUM(...) OPCHECK_LOG_INVALID("number of tensors", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_TENSORNUMS_WITH_REASON(...) OPCHECK_LOG_INVALID("numbers of tensors", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_ATTR(...) OPCHECK_LOG_INVALID("attribute", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT(...) OPCHECK_LOG_INVALID("input", __VA_ARGS__)

#define OP_CHECK_IF(condition, log, action) \
    do {                                    \
        if (condition) {                    \
            log;                            \
            action;                         \
        }                                   \
    } while (false)
#define OP_TILING_CHECK(condition, log, action) OP_CHECK_IF(condition, log, action)
#define OP_CHECK_NULL_WITH_CONTEXT(context, pointer) \
    OP_CHECK_IF((pointer) == nullptr, OP_LOGE(context, "%s is null", #pointer), return ge::GRAPH_FAILED)
#define OPS_CHECK_NULL_WITH_CONTEXT(context, pointer) OP_CHECK_NULL_WITH_CONTEXT(context, pointer)

// The toolkit's own log, on which a repository may build its macros.
enum { DLOG_DEBUG, DLOG_INFO, DLOG_WARN, DLOG_ERROR, DLOG_EVENT = 16 };
#ifndef OPS_UTILS_LOG_SUB_MOD_NAME  // Their CMake files define these two.
#define OPS_UTILS_LOG_SUB_MOD_NAME ""
#define OPS_UTILS_LOG_PACKAGE_TYPE ""
#endif
enum { DLOG_TYPE_DEBUG, OP = 63 };
inline int AlogCheckDebugLevel(int, int level) { return level == DLOG_ERROR; }
#define AlogRecord(module, type, level, ...) ::opcheck::LogError(__FILE__, __LINE__, __VA_ARGS__)

// Hints for the optimiser, which host code expects of log/log.h.
#ifndef likely
#define likely(condition) (!!(condition))
#endif
#ifndef unlikely
#define unlikely(condition) (!!(condition))
#endif

namespace Ops::Base {

inline std::string ToString(ge::DataType type) { return ge::TypeUtils::DataTypeToSerialString(type); }
inline std::string ToString(ge::Format format) { return ge::TypeUtils::FormatToSerialString(format); }
std::string ToString(const gert::Shape& shape);

}  // namespace Ops::Base
