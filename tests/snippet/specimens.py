"""Valid programs that between them use most of the language, and ways to damage them."""

import re

from snippet.harness import Run

from ascend_opcheck.numerics.dtypes import HALF

SPECIMENS = [
    """#define N 64
    constexpr uint32_t lanes = 256 / sizeof(T); uint8_t whole = count / lanes;
    BinaryRepeatParams p = {1, 1, 1, 8, 8, 8}; p.dstRepStride += 0; uint64_t m[2] = {~0ULL, 0x0F};
    if (whole > 0 && !false) { Add<T, true>(y, x, x, m, whole, p); } else return;
    Adds(y[N], x[N], (half)1.5f, lanes - N, 1, UnaryRepeatParams(1, 1, 8, 8));
    Duplicate(y, -1, 3, 1, 1, 8); Cast<float, half>(f, x, RoundMode::CAST_NONE, N);""",
    """SetMaskCount(); SetVectorMask<T, MaskMode::COUNTER>(count);
    Mul<T, false>(y, x, x, MASK_PLACEHOLDER, 1, {}); SetMaskNorm(); ResetMask();
    Compare(x, x, CMPMODE::EQ, 128, {}); GetCmpMask(bits); SetCmpMask(bits);
    Select<half, SELMODE::VSEL_CMPMASK_SPR>(y, x, x, 1, {});
    Compares(bits, x, 2, CMPMODE::LT, 128); SetCtrlSpr<48, 48>(GetCtrlSpr<48, 48>());
    Select(y, bits, x, 0.5, SELMODE::VSEL_TENSOR_SCALAR_MODE, 128);
    static constexpr DivConfig c{DivAlgo::INTRINSIC}; Div<T, c>(y, x, x, 8); Trunc(y, x, bits);""",
    """template <typename V, int K = 2> __simd_vf__ inline void F(__ubuf__ V* d, V* s, uint32_t n) {
        Reg::RegTensor<V> a, b; Reg::MaskReg m = Reg::CreateMask<V, Reg::MaskPattern::H>(), c;
        for (uint16_t i = 0; i < K; ++i, s += 0) { m = Reg::UpdateMask<V>(n);
            Reg::LoadAlign<V, Reg::PostLiteral::POST_MODE_UPDATE>(a, s, 0); Reg::Duplicate(b, 1);
            Reg::Compare<V, CMPMODE::GT>(c, a, b, m); Reg::Select(a, a, b, c); b = a;
            Reg::Truncate<V, RoundMode::CAST_RINT>(b, a, m); Reg::StoreAlign(d + i * 128, b, m); } }
    asc_vf_call<F<T>>((__ubuf__ T*)y.GetPhyAddr(), reinterpret_cast<T*>(x.GetPhyAddr(0)), 100);""",
    """TPipe pipe; TQue<TPosition::VECIN, 1> q; pipe.InitBuffer(q, 1, 256); using W = float;
    LocalTensor<W> t = q.AllocTensor<W>(); t.SetValue(0, 1e3); q.EnQue(t); t = q.DeQue<W>();
    auto u = buf.Get<uint8_t>(32); LocalTensor<half> z(TPosition::LCM, 8192, 16); z.SetSize(8);
    int G(int& a, const uint64_t w[], int b = 3) { while (a < b) { if (a++) break; } return a % 2; }
    int k = 0; uint64_t w[] = {1, 2}; do { k = G(k, w) ? w[1] << 2 : -k; } while (0);
    f(0) = t.ReinterpretCast<int32_t>().GetValue(0) * std::numeric_limits<W>::max() / 2;
    static_assert(std::is_same<T, half>::value, "half"); k = std::min(AlignUp(k, 8), DivCeil(9, 2));
    IsInf<DEFAULT_IS_INF_CONFIG, T, T>(y, x, u, 16); Where(y, x, T(0), cond, 16);
    q.FreeTensor(t);""",
]


def words_of(text):
    return re.findall(r'\w+(?:::\w+|\.\d\w*)*|\n|[-+<>=!&|:]+|"\w+"|\S', text)


WORDS = sorted(
    {word for text in SPECIMENS for word in words_of(text)}
    | {"-1", "0xFFFFFFFFFFFFFFFF", "2147483647", "1e999", "NAN", "{}", "()", "void", "bool", "，"}
)


OPERANDS = [word for word in WORDS if word[-1].isalnum()]


def mutated(text, edits):
    """Each edit is three integers: where, how, and which word to put there.

    Most edits swap one name or number for another, so that the program still parses.
    """
    words = words_of(text)
    for where, how, choice in edits:
        if how % 8 < 6:
            places = [index for index, word in enumerate(words) if word[-1].isalnum()]
            words[places[where % len(places)]] = OPERANDS[choice % len(OPERANDS)]
        else:
            start = where % len(words)
            words[start : start + choice % 2] = [WORDS[choice // 2 % len(WORDS)]] * (how % 2)
    return " ".join(words)


def run_specimen(text, product="atlas-350"):
    ramp = list(range(256))
    tensors = {"x": ("half", ramp), "y": ("half", 256), "f": ("float", 64), "bits": ("uint8", 128)}
    return Run(text, product, cond=("bool", [1] * 32), T=HALF, count=200, **tensors)
