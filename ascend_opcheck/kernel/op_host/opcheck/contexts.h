// What the tiling and shape functions are given, and how they are registered.
#pragma once

#include "opcheck/fields.h"
#include "opcheck/platform.h"
#include "opcheck/secure.h"
#include "opcheck/types.h"

namespace gert {

struct ContinuousVector {
    size_t GetSize() const { return opcheckSize; }
    size_t GetCapacity() const { return opcheckSize; }
    const void* GetData() const { return opcheckData; }

    size_t opcheckSize = 0;
    const void* opcheckData = nullptr;
};

template <typename T>
struct TypedContinuousVector : ContinuousVector {
    const T* GetData() const { return static_cast<const T*>(opcheckData); }
};

// Attributes by their position in the OpDef. As in the real one, nothing checks the type asked for.
struct RuntimeAttrs {
    size_t GetAttrNum() const { return opcheckValues.size(); }
    template <typename T>
    const T* GetAttrPointer(size_t index) const
    {
        return index < opcheckValues.size() ? static_cast<const T*>(opcheckValues[index]) : nullptr;
    }
    const int64_t* GetInt(size_t index) const { return GetAttrPointer<int64_t>(index); }
    const float* GetFloat(size_t index) const { return GetAttrPointer<float>(index); }
    const bool* GetBool(size_t index) const { return GetAttrPointer<bool>(index); }
    const char* GetStr(size_t index) const { return GetAttrPointer<char>(index); }
    auto GetListInt(size_t index) const { return GetAttrPointer<TypedContinuousVector<int64_t>>(index); }
    auto GetListFloat(size_t index) const { return GetAttrPointer<TypedContinuousVector<float>>(index); }

    std::vector<const void*> opcheckValues;
};

// Where the tensors of one of the OpDef's inputs lie among all the inputs of a call. An optional input
// that is left out has none, and a list (DYNAMIC) has any number.
struct AnchorInstanceInfo {
    size_t GetInstanceStart() const { return opcheckStart; }
    size_t GetInstanceNum() const { return opcheckCount; }

    size_t opcheckStart = 0;
    size_t opcheckCount = 0;
};

// One call of an operator. An optional output that the case leaves out is null.
struct ComputeNodeInfo {
    size_t GetInputsNum() const { return opcheckInputs.size(); }
    size_t GetIrInputsNum() const { return opcheckInputPlaces.size(); }
    const AnchorInstanceInfo* GetInputInstanceInfo(size_t index) const { return index < GetIrInputsNum() ? &opcheckInputPlaces[index] : nullptr; }
    size_t GetOutputsNum() const { return opcheckOutputs.size(); }
    const char* GetNodeType() const { return opcheckName.c_str(); }
    const char* GetNodeName() const { return opcheckName.c_str(); }

    std::string opcheckName;
    std::vector<Tensor*> opcheckInputs;
    std::vector<AnchorInstanceInfo> opcheckInputPlaces;
    std::vector<Tensor*> opcheckOutputs;
    RuntimeAttrs opcheckAttributes;
    void* opcheckCompileInfo = nullptr;
};

// GetInput... counts the tensors that are present. GetOptionalInput..., GetRequiredInput... and
// GetDynamicInput... go by the position in the OpDef.
class ExtendedKernelContext {
public:
    explicit ExtendedKernelContext(const ComputeNodeInfo& node) : node_(node) {}

    const ComputeNodeInfo* GetComputeNodeInfo() const { return &node_; }
    const char* GetNodeName() const { return node_.GetNodeName(); }
    const char* GetNodeType() const { return node_.GetNodeType(); }
    size_t GetComputeNodeInputNum() const { return node_.GetInputsNum(); }
    size_t GetComputeNodeOutputNum() const { return node_.GetOutputsNum(); }
    const AnchorInstanceInfo* GetIrInputInstanceInfo(size_t index) const { return node_.GetInputInstanceInfo(index); }
    const RuntimeAttrs* GetAttrs() const { return &node_.opcheckAttributes; }

    const Tensor* GetInputTensor(size_t index) const { return At(node_.opcheckInputs, index); }
    const Tensor* GetOptionalInputTensor(size_t index) const { return GetDynamicInputTensor(index, 0); }
    const Tensor* GetRequiredInputTensor(size_t index) const { return GetOptionalInputTensor(index); }
    const Tensor* GetDynamicInputTensor(size_t index, size_t item) const
    {
        const AnchorInstanceInfo* place = node_.GetInputInstanceInfo(index);
        return place != nullptr && item < place->opcheckCount ? GetInputTensor(place->opcheckStart + item) : nullptr;
    }
    const CompileTimeTensorDesc* GetInputDesc(size_t index) const { return GetInputTensor(index); }
    const CompileTimeTensorDesc* GetOptionalInputDesc(size_t index) const { return GetOptionalInputTensor(index); }
    const CompileTimeTensorDesc* GetRequiredInputDesc(size_t index) const { return GetOptionalInputTensor(index); }
    const CompileTimeTensorDesc* GetDynamicInputDesc(size_t index, size_t item) const { return GetDynamicInputTensor(index, item); }
    const CompileTimeTensorDesc* GetOutputDesc(size_t index) const { return At(node_.opcheckOutputs, index); }

protected:
    static const Tensor* At(const std::vector<Tensor*>& tensors, size_t index) { return index < tensors.size() ? tensors[index] : nullptr; }
    const ComputeNodeInfo& node_;
};

class TilingData {
public:
    void* GetData() { return bytes_; }
    const void* GetData() const { return bytes_; }
    size_t GetCapacity() const { return sizeof(bytes_); }
    size_t GetDataSize() const { return size_; }
    void SetDataSize(size_t size) { size_ = size; }
    template <typename T>
    ge::graphStatus Append(const T& value)
    {
        if (size_ > GetCapacity() || memcpy_s(bytes_ + size_, GetCapacity() - size_, &value, sizeof(T)) != EOK) {
            return ge::GRAPH_FAILED;
        }
        size_ += sizeof(T);
        return ge::GRAPH_SUCCESS;
    }

private:
    alignas(64) char bytes_[1 << 16] = {};
    size_t size_ = 0;
};

class TilingContext : public ExtendedKernelContext {
public:
    using ExtendedKernelContext::ExtendedKernelContext;

    const StorageShape* GetInputShape(size_t index) const { return ShapeOf(GetInputTensor(index)); }
    const StorageShape* GetOptionalInputShape(size_t index) const { return ShapeOf(GetOptionalInputTensor(index)); }
    const StorageShape* GetRequiredInputShape(size_t index) const { return GetOptionalInputShape(index); }
    const StorageShape* GetDynamicInputShape(size_t index, size_t item) const { return ShapeOf(GetDynamicInputTensor(index, item)); }
    const StorageShape* GetOutputShape(size_t index) const { return ShapeOf(At(node_.opcheckOutputs, index)); }

    fe::PlatFormInfos* GetPlatformInfo() const { return &opcheck::Platform(); }
    template <typename T = void>
    const T* GetCompileInfo() const
    {
        return static_cast<const T*>(node_.opcheckCompileInfo);
    }
    int32_t GetDeterministic() const { return 0; }

    ge::graphStatus SetBlockDim(uint32_t blocks) { return Set(blocks_, blocks); }
    ge::graphStatus SetSimdNumBlocks(uint32_t blocks) { return Set(blocks_, blocks); }
    ge::graphStatus SetTilingKey(uint64_t key) { return Set(key_, key); }
    ge::graphStatus SetNeedAtomic(bool isNeeded) { return Set(needsAtomic_, isNeeded); }
    // The model's cores always start together.
    ge::graphStatus SetScheduleMode(uint32_t) { return ge::GRAPH_SUCCESS; }
    ge::graphStatus SetLocalMemorySize(uint32_t) { opcheck::Refuse("SetLocalMemorySize, which is for SIMT,"); }
    uint32_t GetBlockDim() const { return blocks_; }
    uint32_t GetSimdNumBlocks() const { return blocks_; }
    uint64_t GetTilingKey() const { return key_; }
    bool NeedAtomic() const { return needsAtomic_; }

    size_t GetWorkspaceNum() const { return workspaceCount_; }
    size_t* GetWorkspaceSizes(size_t count)
    {
        if (count > std::size(workspaceSizes_)) {
            return nullptr;
        }
        workspaceCount_ = count;
        return workspaceSizes_;
    }

    TilingData* GetRawTilingData() { return &data_; }
    template <typename T>
    T* GetTilingData()
    {
        if (sizeof(T) > data_.GetCapacity()) {
            return nullptr;
        }
        data_.SetDataSize(sizeof(T));
        opcheckShowData = [](const void* data) { opcheck::ShowMembers("", *static_cast<const T*>(data)); };
        return static_cast<T*>(data_.GetData());
    }

    void (*opcheckShowData)(const void* data) = nullptr;

private:
    static const StorageShape* ShapeOf(const Tensor* tensor) { return tensor == nullptr ? nullptr : &tensor->GetShape(); }
    template <typename T>
    static ge::graphStatus Set(T& setting, T value)
    {
        setting = value;
        return ge::GRAPH_SUCCESS;
    }

    TilingData data_;
    uint32_t blocks_ = 0;
    uint64_t key_ = 0;
    bool needsAtomic_ = false;
    size_t workspaceCount_ = 0;
    size_t workspaceSizes_[16] = {};
};

class TilingParseContext : public ExtendedKernelContext {
public:
    using ExtendedKernelContext::ExtendedKernelContext;
    fe::PlatFormInfos* GetPlatformInfo() const { return &opcheck::Platform(); }
    template <typename T>
    T* GetCompiledInfo()
    {
        return static_cast<T*>(node_.opcheckCompileInfo);
    }
};

class InferShapeContext : public ExtendedKernelContext {
public:
    explicit InferShapeContext(const ComputeNodeInfo& node) : ExtendedKernelContext(node), outputs_(new Shape[node.GetOutputsNum()]) {}

    const Shape* GetInputShape(size_t index) const { return ShapeOf(GetInputTensor(index)); }
    const Shape* GetOptionalInputShape(size_t index) const { return ShapeOf(GetOptionalInputTensor(index)); }
    const Shape* GetRequiredInputShape(size_t index) const { return GetOptionalInputShape(index); }
    const Shape* GetDynamicInputShape(size_t index, size_t item) const { return ShapeOf(GetDynamicInputTensor(index, item)); }
    Shape* GetOutputShape(size_t index) { return index < node_.GetOutputsNum() ? &outputs_[index] : nullptr; }

private:
    static const Shape* ShapeOf(const Tensor* tensor) { return tensor == nullptr ? nullptr : &tensor->GetOriginShape(); }
    Shape* outputs_;  // Never freed, as the program answers one question and ends.
};

// An output whose type the function does not set keeps the one that the case gives it.
class InferDataTypeContext : public ExtendedKernelContext {
public:
    using ExtendedKernelContext::ExtendedKernelContext;

    ge::DataType GetInputDataType(size_t index) const { return TypeOf(GetInputTensor(index)); }
    ge::DataType GetOptionalInputDataType(size_t index) const { return TypeOf(GetOptionalInputTensor(index)); }
    ge::DataType GetRequiredInputDataType(size_t index) const { return GetOptionalInputDataType(index); }
    ge::DataType GetDynamicInputDataType(size_t index, size_t item) const { return TypeOf(GetDynamicInputTensor(index, item)); }
    ge::DataType GetOutputDataType(size_t index) const { return TypeOf(At(node_.opcheckOutputs, index)); }
    ge::graphStatus SetOutputDataType(size_t index, ge::DataType type)
    {
        if (index >= node_.GetOutputsNum()) {
            return ge::GRAPH_FAILED;
        }
        node_.opcheckOutputs[index]->opcheckType = type;
        return ge::GRAPH_SUCCESS;
    }

private:
    static ge::DataType TypeOf(const Tensor* tensor) { return tensor == nullptr ? ge::DT_UNDEFINED : tensor->opcheckType; }
};

// A function that takes this is compiled, but never called, as a case has no range of shapes.
class InferShapeRangeContext : public ExtendedKernelContext {
public:
    const Range<Shape>* GetInputShapeRange(size_t) const { opcheck::Refuse("InferShapeRange"); }
    Range<Shape>* GetOutputShapeRange(size_t) { opcheck::Refuse("InferShapeRange"); }
};

// An operator's functions. IMPL_OP and its kind fill this in, and so does the OpDef.
struct OpImplRegisterV2 {
    using Function = ge::graphStatus (*)(TilingContext*);

    OpImplRegisterV2& Tiling(Function function, size_t = 0) { return Set(opcheckTiling, function); }
    OpImplRegisterV2& InferShape(ge::graphStatus (*function)(InferShapeContext*)) { return Set(opcheckInferShape, function); }
    OpImplRegisterV2& InferDataType(ge::graphStatus (*function)(InferDataTypeContext*)) { return Set(opcheckInferType, function); }
    OpImplRegisterV2& InferShapeRange(ge::graphStatus (*)(InferShapeRangeContext*)) { return *this; }
    template <typename CompileInfo>
    OpImplRegisterV2& TilingParse(ge::graphStatus (*function)(TilingParseContext*))
    {
        opcheckCompileInfo = new CompileInfo();
        return Set(opcheckTilingParse, function);
    }
    OpImplRegisterV2& InputsDataDependency(std::initializer_list<int32_t> inputs);
    OpImplRegisterV2& TilingInputsDataDependency(std::initializer_list<int32_t> inputs) { return InputsDataDependency(inputs); }
    // Only a graph sets these, and they come after the OpDef's own.
    template <typename... Default>
    OpImplRegisterV2& PrivateAttr(const char*, Default...)
    {
        return *this;
    }

    Function opcheckTiling = nullptr;
    ge::graphStatus (*opcheckTilingParse)(TilingParseContext*) = nullptr;
    ge::graphStatus (*opcheckInferShape)(InferShapeContext*) = nullptr;
    ge::graphStatus (*opcheckInferType)(InferDataTypeContext*) = nullptr;
    void* opcheckCompileInfo = nullptr;
    std::vector<int32_t> opcheckInputsRead;

private:
    template <typename T>
    OpImplRegisterV2& Set(T& slot, T function)
    {
        slot = function;
        return *this;
    }
};

}  // namespace gert

namespace opcheck {
gert::OpImplRegisterV2& FunctionsOf(const std::string& name);
}  // namespace opcheck

#define OPCHECK_JOIN_EXPANDED(a, b) a##b
#define OPCHECK_JOIN(a, b) OPCHECK_JOIN_EXPANDED(a, b)
#define IMPL_OP(name) [[maybe_unused]] static auto& OPCHECK_JOIN(opcheckFunctions, __COUNTER__) = ::opcheck::FunctionsOf(#name)
#define IMPL_OP_OPTILING(name) IMPL_OP(name)
#define IMPL_OP_INFERSHAPE(name) IMPL_OP(name)
