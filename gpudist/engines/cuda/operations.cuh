// The operations that a rule's formulas call. Each rounds once.
typedef REAL Real;

__device__ __forceinline__ Real infinity() { return (Real)__int_as_float(0x7f800000); }

namespace operations {

template <class Number> __device__ __forceinline__ Real real(Number number) { return (Real)number; }
__device__ __forceinline__ Real pick(bool condition, Real a, Real b) { return condition ? a : b; }

template <int COUNT> struct Results {
    Real values[COUNT];
};
template <class... Reals> __device__ __forceinline__ Results<sizeof...(Reals)> results(Reals... values) {
    return {{values...}};
}

#if defined(__CUDACC_VER_MAJOR__) && REAL_BYTES == 4  // NVIDIA's compiler, not a build for the host
// CuPy always compiles with -ftz=true, which would flush float32 subnormals that the CPU keeps. The option does not
// reach inline PTX, and the assembler still folds these into operand modifiers and predicates.
#define PTX_UNARY(name, instruction)                         \
    __device__ __forceinline__ float name(float a) {         \
        float result;                                        \
        asm(instruction " %0, %1;" : "=f"(result) : "f"(a)); \
        return result;                                       \
    }
#define PTX_BINARY(name, instruction)                                    \
    __device__ __forceinline__ float name(float a, float b) {            \
        float result;                                                    \
        asm(instruction " %0, %1, %2;" : "=f"(result) : "f"(a), "f"(b)); \
        return result;                                                   \
    }
PTX_BINARY(add, "add.rn.f32")
PTX_BINARY(sub, "sub.rn.f32")
PTX_BINARY(mul, "mul.rn.f32")
PTX_BINARY(div, "div.rn.f32")
PTX_BINARY(lesser, "min.f32")
PTX_BINARY(max2, "max.f32")
PTX_UNARY(fabs, "abs.f32")
PTX_UNARY(sqrt, "sqrt.rn.f32")
PTX_UNARY(floor, "cvt.rmi.f32.f32")

__device__ __forceinline__ float fma(float a, float b, float c) {
    float result;
    asm("fma.rn.f32 %0, %1, %2, %3;" : "=f"(result) : "f"(a), "f"(b), "f"(c));
    return result;
}

__device__ __forceinline__ bool le(float a, float b) {
    int result;
    asm("{ .reg .pred holds; setp.le.f32 holds, %1, %2; selp.s32 %0, 1, 0, holds; }" : "=r"(result) : "f"(a), "f"(b));
    return result;
}
#else
__device__ __forceinline__ Real add(Real a, Real b) { return a + b; }
__device__ __forceinline__ Real sub(Real a, Real b) { return a - b; }
__device__ __forceinline__ Real mul(Real a, Real b) { return a * b; }
__device__ __forceinline__ Real div(Real a, Real b) { return a / b; }
// Compare and select, since the NaN rules of fmin and fmax cost extra instructions in float64.
__device__ __forceinline__ Real lesser(Real a, Real b) { return a < b ? a : b; }
__device__ __forceinline__ Real max2(Real a, Real b) { return a > b ? a : b; }
__device__ __forceinline__ bool le(Real a, Real b) { return a <= b; }
using ::fabs;
using ::floor;
using ::fma;
using ::sqrt;
#endif

// LINEAR_SHIFTS in rules/expressions.py explains these. The bits that the logarithm adds are those of 2.0.
__device__ __forceinline__ float linear_exp2(float t) { return __uint_as_float(__float_as_uint(t) << 5); }
__device__ __forceinline__ float linear_log2(float w) { return __uint_as_float((__float_as_uint(w) >> 5) + (1u << 30)); }
__device__ __forceinline__ double linear_exp2(double t) {
    return __longlong_as_double((unsigned long long)__double_as_longlong(t) << 6);
}
__device__ __forceinline__ double linear_log2(double w) {
    return __longlong_as_double(((unsigned long long)__double_as_longlong(w) >> 6) + (1ull << 62));
}

#if NONNEGATIVE && REAL_BYTES == 4
// Floats that are not negative order like their bits, and sm_90 has a three-way integer minimum.
__device__ __forceinline__ float min2(float a, float b) {
    return __int_as_float(min(__float_as_int(a), __float_as_int(b)));
}
#elif NONNEGATIVE && (__CUDA_ARCH__ % 100 || __CUDA_ARCH__ >= 1100)
// Likewise for doubles, except on the data-centre cards, whose architectures are 600, 700, 800, 900 and 1000. The others
// have so few float64 lanes that taking DTW's two comparisons off them halves the time of a cell.
__device__ __forceinline__ double min2(double a, double b) {
    return __longlong_as_double(min(__double_as_longlong(a), __double_as_longlong(b)));
}
#else
__device__ __forceinline__ Real min2(Real a, Real b) { return lesser(a, b); }
#endif
__device__ __forceinline__ Real min3(Real a, Real b, Real c) { return min2(min2(a, b), c); }

}  // namespace operations

// What a rule's one or two loops over channels gave for a cell.
struct Totals {
    Real first, second;
    __device__ __forceinline__ Totals(Real both = 0) : first(both), second(both) {}
};

// Passed by value, so that parameters are operands in the constant bank and take no registers.
struct Parameters {
    Real values[PARAMETERS];
    __device__ __forceinline__ Real operator[](int index) const { return values[index]; }
};
