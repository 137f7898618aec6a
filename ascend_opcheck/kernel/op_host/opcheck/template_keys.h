// Template tiling keys, on the host: a kernel's template arguments, packed into a key.
// kernel/project/template_keys.py unpacks it, and checks it against ASCENDC_TPL_SEL.
#pragma once

#include "opcheck/template_constants.h"
#include "opcheck/types.h"

namespace opcheck {

struct TemplateParameter {
    const char* name;
    int bits;
    // For an integer, the form and its numbers, and the key holds a position among the values that
    // they declare. Empty for the other kinds, where the key holds the value itself.
    std::vector<uint64_t> declared;
};

// Logs an error and gives all ones if the arguments do not fit.
uint64_t PackKey(const char* file, int line, const std::vector<TemplateParameter>& parameters, const std::vector<uint64_t>& arguments);

}  // namespace opcheck

#define ASCENDC_TPL_DTYPE_DECL(name, ...) {#name, 8, {}}
#define ASCENDC_TPL_DATATYPE_DECL(name, ...) {#name, 8, {}}
#define ASCENDC_TPL_FORMAT_DECL(name, ...) {#name, 8, {}}
#define ASCENDC_TPL_KERNEL_TYPE_DECL(name, ...) {#name, 8, {}}
#define ASCENDC_TPL_BOOL_DECL(name, ...) {#name, 1, {}}
#define ASCENDC_TPL_UINT_DECL(name, bits, ...) {#name, bits, {__VA_ARGS__}}
#define ASCENDC_TPL_ARGS_DECL(name, ...) static const std::vector<::opcheck::TemplateParameter> opcheckTemplate{__VA_ARGS__}
#define ASCENDC_TPL_SEL(...)

#define GET_TPL_TILING_KEY(...) ::opcheck::PackKey(__FILE__, __LINE__, opcheckTemplate, {__VA_ARGS__})
#define ASCENDC_TPL_SEL_PARAM(context, ...) (context)->SetTilingKey(GET_TPL_TILING_KEY(__VA_ARGS__))
