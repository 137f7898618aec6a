// Element types, formats and shapes, as an operator project's host code names them.
#pragma once

#include "opcheck/standard.h"

// Generated from kernel/project/element_types.py: ge::DataType, ge::Format and their tables.
#include "opcheck/generated_enums.h"

namespace ge {

using graphStatus = uint32_t;
using Status = uint32_t;
using char_t = char;
using float32_t = float;
constexpr graphStatus GRAPH_SUCCESS = 0;
constexpr graphStatus SUCCESS = 0;
constexpr graphStatus GRAPH_FAILED = 0xFFFFFFFF;
constexpr graphStatus FAILED = 0xFFFFFFFF;
constexpr graphStatus GRAPH_PARAM_INVALID = 50331649;
constexpr int64_t UNKNOWN_DIM = -1;
constexpr int64_t UNKNOWN_DIM_NUM = -2;

// A type of less than a byte gives 1000 plus its bits, and one with no size gives -1.
int GetSizeByDataType(DataType type);
inline int32_t GetPrimaryFormat(int32_t format) { return format & 0xFF; }

struct TypeUtils {
    static bool GetDataTypeLength(DataType type, uint32_t& length)
    {
        const int size = GetSizeByDataType(type);
        if (size > 0) {
            length = static_cast<uint32_t>(size);
        }
        return size > 0;
    }
    static std::string DataTypeToSerialString(DataType type);
    static std::string FormatToSerialString(Format format);
};

const char* GetFormatName(Format format);

class AscendString {
public:
    AscendString(const char* text = "") : text_(text) {}
    const char* GetString() const { return text_.c_str(); }

private:
    std::string text_;
};

// Only the scratch-size queries take this kind of shape.
class Shape {
public:
    Shape() = default;
    explicit Shape(const std::vector<int64_t>& dims) : dims_(dims) {}
    size_t GetDimNum() const { return dims_.size(); }
    int64_t GetDim(size_t index) const { return index < dims_.size() ? dims_[index] : 0; }
    std::vector<int64_t> GetDims() const { return dims_; }
    int64_t GetShapeSize() const
    {
        int64_t size = dims_.empty() ? 0 : 1;
        for (int64_t dim : dims_) {
            size *= dim;
        }
        return size;
    }

private:
    std::vector<int64_t> dims_;
};

class Operator;

}  // namespace ge

namespace gert {

class Shape {
public:
    static constexpr size_t kMaxDimNum = 25;
    static constexpr int64_t kInvalidDimValue = std::numeric_limits<int64_t>::min();

    Shape() = default;
    Shape(std::initializer_list<int64_t> dims)
    {
        for (int64_t dim : dims) {
            AppendDim(dim);
        }
    }

    size_t GetDimNum() const { return rank_; }
    void SetDimNum(size_t rank) { rank_ = rank; }
    bool IsScalar() const { return rank_ == 0; }
    void SetScalar() { rank_ = 0; }
    int64_t GetDim(size_t index) const { return index < kMaxDimNum ? dims_[index] : kInvalidDimValue; }
    const int64_t& operator[](size_t index) const { return dims_[index]; }
    int64_t& operator[](size_t index) { return dims_[index]; }

    void SetDim(size_t index, int64_t dim)
    {
        if (index < kMaxDimNum) {
            dims_[index] = dim;
            rank_ = std::max(rank_, index + 1);
        }
    }

    Shape& AppendDim(int64_t dim)
    {
        SetDim(rank_, dim);
        return *this;
    }

    int64_t GetShapeSize() const
    {
        int64_t size = 1;
        for (size_t index = 0; index < rank_; ++index) {
            size *= dims_[index];
        }
        return size;
    }

    bool operator==(const Shape& other) const { return std::equal(dims_, dims_ + rank_, other.dims_, other.dims_ + other.rank_); }
    bool operator!=(const Shape& other) const { return !(*this == other); }

private:
    size_t rank_ = 0;
    int64_t dims_[kMaxDimNum] = {};
};

// A case's tensors are stored as they are shaped, so the two shapes start equal.
class StorageShape {
public:
    StorageShape() = default;
    StorageShape(const Shape& origin, const Shape& storage) : origin_(origin), storage_(storage) {}
    const Shape& GetShape() const { return origin_; }
    const Shape& GetOriginShape() const { return origin_; }
    const Shape& GetStorageShape() const { return storage_; }
    Shape& MutableOriginShape() { return origin_; }
    Shape& MutableStorageShape() { return storage_; }
    bool operator==(const StorageShape& other) const { return origin_ == other.origin_ && storage_ == other.storage_; }
    bool operator!=(const StorageShape& other) const { return !(*this == other); }

private:
    Shape origin_;
    Shape storage_;
};

struct StorageFormat {
    ge::Format GetOriginFormat() const { return GetStorageFormat(); }
    ge::Format GetStorageFormat() const;
    ge::Format format = ge::FORMAT_ND;
};

struct CompileTimeTensorDesc {
    ge::DataType GetDataType() const { return opcheckType; }
    const StorageFormat& GetFormat() const { return opcheckFormat; }
    ge::Format GetOriginFormat() const { return opcheckFormat.GetOriginFormat(); }
    ge::Format GetStorageFormat() const { return opcheckFormat.GetStorageFormat(); }

    ge::DataType opcheckType = ge::DT_UNDEFINED;
    StorageFormat opcheckFormat;
};

struct Tensor : CompileTimeTensorDesc {
    const StorageShape& GetShape() const { return opcheckShape; }
    const Shape& GetOriginShape() const { return opcheckShape.GetOriginShape(); }
    const Shape& GetStorageShape() const { return opcheckShape.GetStorageShape(); }
    int64_t GetShapeSize() const { return GetStorageShape().GetShapeSize(); }
    size_t GetSize() const { return static_cast<size_t>(GetShapeSize() * ge::GetSizeByDataType(opcheckType)); }
    const void* GetAddr() const { return opcheckData; }
    template <typename T>
    const T* GetData() const
    {
        return static_cast<const T*>(opcheckData);
    }

    StorageShape opcheckShape;
    // The host can read only the inputs that the project declares a dependence on.
    const void* opcheckData = nullptr;
};

template <typename T>
class Range {
public:
    Range(T* min = nullptr, T* max = nullptr) : min_(min), max_(max) {}
    T* GetMin() const { return min_; }
    T* GetMax() const { return max_; }
    void SetMin(T* min) { min_ = min; }
    void SetMax(T* max) { max_ = max; }

private:
    T* min_;
    T* max_;
};

}  // namespace gert
