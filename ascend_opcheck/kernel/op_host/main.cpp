// The host program of an operator project: `PROGRAM describe|shapes|types|tiling ANSWERS < REQUEST`.
// kernel/project/host_program.py writes the request and reads the answers.
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>
#include <unwind.h>

#include <cstdarg>

#include "program.h"

namespace opcheck {
namespace {

FILE* answers = nullptr;

// A request is numbers between spaces. Bytes come as their count, one space, and the bytes.
int64_t ReadNumber()
{
    int64_t number = 0;
    std::cin >> number;
    return number;
}

// Never freed. Zeros follow, to end a string, and for code that reads a wider type than is there.
const char* ReadBytes()
{
    const int64_t size = ReadNumber();
    char* bytes = new char[static_cast<size_t>(size) + 8]();
    std::cin.ignore().read(bytes, size);
    return bytes;
}

gert::Tensor* ReadTensor()
{
    auto* tensor = new gert::Tensor;
    tensor->opcheckType = static_cast<ge::DataType>(ReadNumber());
    tensor->opcheckFormat.format = static_cast<ge::Format>(ReadNumber());
    gert::Shape shape;
    for (int64_t left = ReadNumber(); left > 0; --left) {
        shape.AppendDim(ReadNumber());
    }
    tensor->opcheckShape = {shape, shape};
    // Any other tensor is on the device: its address is not null, but the host cannot read there.
    const bool isOnHost = ReadNumber() != 0;
    tensor->opcheckData = isOnHost ? ReadBytes() : reinterpret_cast<const char*>(64);
    return tensor;
}

const void* ReadAttribute()
{
    const int64_t listLength = ReadNumber();
    const char* bytes = ReadBytes();
    if (listLength < 0) {
        return bytes;
    }
    return new gert::ContinuousVector{static_cast<size_t>(listLength), bytes};
}

gert::ComputeNodeInfo ReadRequest()
{
    fe::PlatFormInfos& platform = Platform();
    platform.opcheckArch = static_cast<NpuArch>(ReadNumber());
    std::cin >> platform.opcheckVectorCores >> platform.opcheckCubeCores >> platform.opcheckBufferBytes;
    gert::ComputeNodeInfo node;
    node.opcheckName = ReadBytes();
    for (int64_t left = ReadNumber(); left > 0; --left) {
        const size_t count = static_cast<size_t>(ReadNumber());
        node.opcheckInputPlaces.push_back({node.opcheckInputs.size(), count});
        for (size_t item = 0; item < count; ++item) {
            node.opcheckInputs.push_back(ReadTensor());
        }
    }
    for (int64_t left = ReadNumber(); left > 0; --left) {
        const bool isPresent = ReadNumber() != 0;
        node.opcheckOutputs.push_back(isPresent ? ReadTensor() : nullptr);
    }
    for (int64_t left = ReadNumber(); left > 0; --left) {
        node.opcheckAttributes.opcheckValues.push_back(ReadAttribute());
    }
    return node;
}

void InferShapes(const gert::ComputeNodeInfo& node)
{
    gert::InferShapeContext context(node);
    if (FunctionsOf(node.opcheckName).opcheckInferShape(&context) != ge::GRAPH_SUCCESS) {
        return;
    }
    std::vector<std::vector<int64_t>> shapes;
    for (size_t output = 0; output < node.GetOutputsNum(); ++output) {
        const gert::Shape& shape = *context.GetOutputShape(output);
        shapes.emplace_back(&shape[0], &shape[0] + std::min(shape.GetDimNum(), gert::Shape::kMaxDimNum));
    }
    Answer("result", JsonList(shapes, [](const auto& shape) { return JsonList(shape); }));
}

void InferTypes(const gert::ComputeNodeInfo& node)
{
    gert::InferDataTypeContext context(node);
    if (FunctionsOf(node.opcheckName).opcheckInferType(&context) != ge::GRAPH_SUCCESS) {
        return;
    }
    std::vector<ge::DataType> types;
    for (const gert::Tensor* output : node.opcheckOutputs) {
        types.push_back(output->opcheckType);
    }
    Answer("result", JsonList(types));
}

void RunTiling(gert::ComputeNodeInfo node)
{
    const gert::OpImplRegisterV2& functions = FunctionsOf(node.opcheckName);
    node.opcheckCompileInfo = functions.opcheckCompileInfo;
    gert::TilingParseContext parseContext(node);
    if (functions.opcheckTilingParse != nullptr && functions.opcheckTilingParse(&parseContext) != ge::GRAPH_SUCCESS) {
        return;
    }
    gert::TilingContext context(node);
    if (functions.opcheckTiling(&context) != ge::GRAPH_SUCCESS) {
        return;
    }
    const gert::TilingData& data = *context.GetRawTilingData();
    const auto* bytes = static_cast<const uint8_t*>(data.GetData());
    if (context.opcheckShowData != nullptr) {
        ForgetFields();
        context.opcheckShowData(bytes);
    }
    Answer("result", JsonObject({
        {"blocks", Json(context.GetBlockDim())},
        {"key", Json(context.GetTilingKey())},
        {"workspace", Json(context.GetWorkspaceSizes(1)[0])},
        {"needs_atomic", Json(context.NeedAtomic())},
        {"data", JsonList(std::vector<uint8_t>(bytes, bytes + std::min(data.GetDataSize(), data.GetCapacity())))},
        {"fields", FieldsAsJson()},
    }));
}

// Tells where the code was, without the heap, which may be what is broken. Then dies of the signal.
void AnswerWithStack(int signalNumber)
{
    static int framesLeft = 32;
    dprintf(fileno(answers), "\n[\"stack\",[0");
    _Unwind_Backtrace(
        [](_Unwind_Context* frame, void*) {
            int isExact = 0;  // Any other is a return address, which lies just past its call.
            const uintptr_t address = _Unwind_GetIPInfo(frame, &isExact);
            dprintf(fileno(answers), ",%lu", isExact != 0 || address == 0 ? address : address - 1);
            return --framesLeft > 0 ? _URC_NO_REASON : _URC_END_OF_STACK;
        },
        nullptr);
    dprintf(fileno(answers), "]]\n");
    raise(signalNumber);
}

void PrepareForCrashes()
{
    static char spareStack[1 << 16];
    stack_t stack = {};
    stack.ss_sp = spareStack;
    stack.ss_size = sizeof(spareStack);
    sigaltstack(&stack, nullptr);
    struct sigaction action = {};
    action.sa_handler = AnswerWithStack;
    action.sa_flags = static_cast<int>(SA_ONSTACK | SA_RESETHAND | SA_NODEFER);
    for (int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGTERM}) {
        sigaction(number, &action, nullptr);
    }
    // An endless loop that allocates must not take the machine with it.
    const rlimit memory = {rlim_t{2} << 30, rlim_t{2} << 30};
    setrlimit(RLIMIT_AS, &memory);
    setvbuf(stdout, nullptr, _IOLBF, 0);
}

}  // namespace

void Answer(const char* name, const std::string& json)
{
    if (answers != nullptr) {  // The constructor of a global runs before main.
        std::fprintf(answers, "[\"%s\",%s]\n", name, json.c_str());
        std::fflush(answers);
    }
}

std::string Json(const std::string& text)
{
    std::string json = "\"";
    for (char character : text) {
        char escaped[8] = {character};
        if (character == '"' || character == '\\' || static_cast<unsigned char>(character) < ' ') {
            std::snprintf(escaped, sizeof(escaped), "\\u%04x", static_cast<unsigned char>(character));
        }
        json += escaped;
    }
    return json + "\"";
}

std::string Json(double value)
{
    if (!std::isfinite(value)) {
        return std::isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity";
    }
    char text[32];
    std::snprintf(text, sizeof(text), "%.17e", value);
    return text;
}

std::string JsonObject(std::initializer_list<std::pair<const char*, std::string>> members)
{
    std::string text;
    for (const auto& [name, value] : members) {
        text += (text.empty() ? "" : ",") + Json(name) + ":" + value;
    }
    return "{" + text + "}";
}

void LogError(const char* file, int line, const char* format, ...)
{
    char message[1024];
    va_list values;
    va_start(values, format);
    std::vsnprintf(message, sizeof(message), format, values);
    va_end(values);
    std::printf("error: %s\n", message);
    static bool isFirst = true;
    if (isFirst) {
        Answer("logged", JsonObject({{"file", Json(file)}, {"line", Json(line)}, {"message", Json(message)}}));
    }
    isFirst = false;
}

void Refuse(const char* what)
{
    if (answers == nullptr) {  // In a sample.
        std::fprintf(stderr, "opcheck: [not-modelled] %s is not modelled\n", what);
        std::exit(2);
    }
    Answer("refused", Json(what));
    std::abort();
}

}  // namespace opcheck

// If the function then fails, the report says how a case can give another format.
ge::Format gert::StorageFormat::GetStorageFormat() const
{
    static bool isFirst = true;
    if (isFirst) {
        opcheck::Answer("read_format", "true");
    }
    isFirst = false;
    return format;
}

// Weak, as a sample that uses the tiling classes links with this file and has its own.
__attribute__((weak)) int main(int count, char** arguments)
{
    using namespace opcheck;
    if (count != 3 || (answers = std::fopen(arguments[2], "w")) == nullptr) {
        return 2;
    }
    PrepareForCrashes();
    const std::string command = arguments[1];
    const std::vector<ops::OpDef*> operators = MakeOperators();
    if (command == "describe") {
        const std::string described = JsonList(operators, [](const ops::OpDef* each) { return OperatorAsJson(*each); });
        Answer("result", JsonObject({{"operators", described}, {"structs", TilingStructsAsJson()}}));
    } else if (command == "shapes") {
        InferShapes(ReadRequest());
    } else if (command == "types") {
        InferTypes(ReadRequest());
    } else {
        RunTiling(ReadRequest());
    }
}
