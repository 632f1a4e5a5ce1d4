/* CPU primitives, each in an AVX2, an SSE2, a NEON and a portable form with equal results.
   All logic is in Cython. Define FTC_PORTABLE to force the portable forms. */
#ifndef FTC_PRIMITIVES_H
#define FTC_PRIMITIVES_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if defined(FTC_PORTABLE)
#define INSTRUCTION_SET "portable"
#elif defined(__AVX2__)
#define INSTRUCTION_SET "avx2"
#define FTC_AVX2
#include <immintrin.h>
#elif defined(__SSE2__) || defined(_M_X64)
#define INSTRUCTION_SET "sse2"
#define FTC_SSE2
#include <emmintrin.h>
#elif defined(__aarch64__)
#define INSTRUCTION_SET "neon"
#define FTC_NEON
#include <arm_neon.h>
#else
#define INSTRUCTION_SET "portable"
#endif

#ifdef _MSC_VER
#include <intrin.h>
#pragma fp_contract(off) /* before 2022, /arch:AVX2 fuses multiplies and adds */
#endif
#ifdef __linux__
#include <sys/mman.h>
#endif

/* ---- Eight float lanes. Loads and stores need no alignment. ---- */

#if defined(FTC_AVX2)
typedef __m256 lanes;
#define LANEWISE(name, x86, neon, scalar) \
    static inline lanes name(lanes a, lanes b) { return _mm256_##x86##_ps(a, b); }
#elif defined(FTC_SSE2)
typedef struct { __m128 low, high; } lanes;
#define LANEWISE(name, x86, neon, scalar)                                      \
    static inline lanes name(lanes a, lanes b) {                               \
        lanes r = {_mm_##x86##_ps(a.low, b.low), _mm_##x86##_ps(a.high, b.high)}; \
        return r;                                                              \
    }
#elif defined(FTC_NEON)
typedef struct { float32x4_t low, high; } lanes;
/* NEON's own min and max differ from the other forms on NaN and on zeros of either sign. */
#define vlesserq_f32(a, b) vbslq_f32(vcltq_f32(a, b), a, b)
#define vgreaterq_f32(a, b) vbslq_f32(vcgtq_f32(a, b), a, b)
#define LANEWISE(name, x86, neon, scalar)                                        \
    static inline lanes name(lanes a, lanes b) {                                 \
        lanes r = {v##neon##q_f32(a.low, b.low), v##neon##q_f32(a.high, b.high)}; \
        return r;                                                                \
    }
#else
typedef struct { float at[8]; } lanes;
#define LANEWISE(name, x86, neon, scalar)                                         \
    static inline lanes name(lanes a, lanes b) {                                  \
        for (int i = 0; i < 8; i++) { float x = a.at[i], y = b.at[i]; a.at[i] = scalar; } \
        return a;                                                                 \
    }
#endif

LANEWISE(lanes_add, add, add, x + y)
LANEWISE(lanes_sub, sub, sub, x - y)
LANEWISE(lanes_mul, mul, mul, x * y)
LANEWISE(lanes_div, div, div, x / y)
LANEWISE(lanes_min, min, lesser, x < y ? x : y)
LANEWISE(lanes_max, max, greater, x > y ? x : y)

static inline lanes lanes_load(const float *p) {
#if defined(FTC_AVX2)
    return _mm256_loadu_ps(p);
#elif defined(FTC_SSE2)
    lanes r = {_mm_loadu_ps(p), _mm_loadu_ps(p + 4)};
    return r;
#else
    lanes r;
    memcpy(&r, p, sizeof r);
    return r;
#endif
}

static inline void lanes_store(float *p, lanes a) {
#if defined(FTC_AVX2)
    _mm256_storeu_ps(p, a);
#elif defined(FTC_SSE2)
    _mm_storeu_ps(p, a.low);
    _mm_storeu_ps(p + 4, a.high);
#else
    memcpy(p, &a, sizeof a);
#endif
}

static inline lanes lanes_splat(float x) {
#if defined(FTC_AVX2)
    return _mm256_set1_ps(x);
#elif defined(FTC_SSE2)
    lanes r = {_mm_set1_ps(x), _mm_set1_ps(x)};
    return r;
#else
    const float all[8] = {x, x, x, x, x, x, x, x};
    return lanes_load(all);
#endif
}

static inline lanes lanes_load_int8(const int8_t *p) {
#if defined(FTC_AVX2)
    return _mm256_cvtepi32_ps(_mm256_cvtepi8_epi32(_mm_loadl_epi64((const __m128i *)p)));
#elif defined(FTC_SSE2)
    __m128i bytes = _mm_loadl_epi64((const __m128i *)p), twice = _mm_unpacklo_epi8(bytes, bytes);
    lanes r = {_mm_cvtepi32_ps(_mm_srai_epi32(_mm_unpacklo_epi16(twice, twice), 24)),
               _mm_cvtepi32_ps(_mm_srai_epi32(_mm_unpackhi_epi16(twice, twice), 24))};
    return r;
#else
    float all[8];
    for (int i = 0; i < 8; i++) all[i] = p[i];
    return lanes_load(all);
#endif
}

/* Bit i says whether a[i] > b[i]. */
static inline unsigned lanes_above(lanes a, lanes b) {
#if defined(FTC_AVX2)
    return _mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_GT_OQ));
#elif defined(FTC_SSE2)
    return _mm_movemask_ps(_mm_cmpgt_ps(a.low, b.low)) |
           _mm_movemask_ps(_mm_cmpgt_ps(a.high, b.high)) << 4;
#else
    float x[8], y[8];
    unsigned mask = 0;
    lanes_store(x, a), lanes_store(y, b);
    for (int i = 0; i < 8; i++) mask |= (unsigned)(x[i] > y[i]) << i;
    return mask;
#endif
}

/* a > b ? value : 0 */
static inline lanes lanes_if_above(lanes a, lanes b, lanes value) {
#if defined(FTC_AVX2)
    return _mm256_and_ps(_mm256_cmp_ps(a, b, _CMP_GT_OQ), value);
#elif defined(FTC_SSE2)
    lanes r = {_mm_and_ps(_mm_cmpgt_ps(a.low, b.low), value.low),
               _mm_and_ps(_mm_cmpgt_ps(a.high, b.high), value.high)};
    return r;
#else
    float x[8], y[8], kept[8];
    lanes_store(x, a), lanes_store(y, b), lanes_store(kept, value);
    for (int i = 0; i < 8; i++) kept[i] = x[i] > y[i] ? kept[i] : 0.0f;
    return lanes_load(kept);
#endif
}

/* Lane i takes a[i ^ bits]. */
static inline lanes lanes_exchange(lanes a, int bits) {
#if defined(FTC_AVX2)
    __m256i places = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
    return _mm256_permutevar8x32_ps(a, _mm256_xor_si256(places, _mm256_set1_epi32(bits)));
#else
    float x[8], moved[8];
    lanes_store(x, a);
    for (int i = 0; i < 8; i++) moved[i] = x[i ^ bits];
    return lanes_load(moved);
#endif
}

/* Lane i takes b[i] if i has this one bit, else a[i]. */
static inline lanes lanes_pick(lanes a, lanes b, int bit) {
#if defined(FTC_AVX2)
    __m256i places = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7), wanted = _mm256_set1_epi32(bit);
    __m256i has_bit = _mm256_cmpeq_epi32(_mm256_and_si256(places, wanted), wanted);
    return _mm256_blendv_ps(a, b, _mm256_castsi256_ps(has_bit));
#else
    float x[8], y[8];
    lanes_store(x, a), lanes_store(y, b);
    for (int i = 0; i < 8; i++) x[i] = i & bit ? y[i] : x[i];
    return lanes_load(x);
#endif
}

/* 2 to the power of whole numbers from -126 to 127. */
static inline lanes lanes_power_of_two(lanes a) {
#if defined(FTC_AVX2)
    __m256i exponents = _mm256_add_epi32(_mm256_cvttps_epi32(a), _mm256_set1_epi32(127));
    return _mm256_castsi256_ps(_mm256_slli_epi32(exponents, 23));
#else
    float x[8];
    int32_t bits[8];
    lanes_store(x, a);
    for (int i = 0; i < 8; i++) bits[i] = ((int32_t)x[i] + 127) << 23;
    memcpy(x, bits, sizeof x);
    return lanes_load(x);
#endif
}

/* ---- Masks ---- */

/* Bit i says whether p[i] == value, for 8 integers. */
static inline unsigned ints_equal(const int32_t *p, int32_t value) {
#if defined(FTC_AVX2)
    __m256i same = _mm256_cmpeq_epi32(_mm256_loadu_si256((const __m256i *)p), _mm256_set1_epi32(value));
    return _mm256_movemask_ps(_mm256_castsi256_ps(same));
#elif defined(FTC_SSE2)
    __m128i low = _mm_cmpeq_epi32(_mm_loadu_si128((const __m128i *)p), _mm_set1_epi32(value));
    __m128i high = _mm_cmpeq_epi32(_mm_loadu_si128((const __m128i *)p + 1), _mm_set1_epi32(value));
    return _mm_movemask_ps(_mm_castsi128_ps(low)) | _mm_movemask_ps(_mm_castsi128_ps(high)) << 4;
#else
    unsigned mask = 0;
    for (int i = 0; i < 8; i++) mask |= (unsigned)(p[i] == value) << i;
    return mask;
#endif
}

/* Bit i says whether low <= p[i] <= high, for 64 bytes and a range short of all 256 values. */
static inline uint64_t bytes_between(const uint8_t *p, uint8_t low, uint8_t high) {
    uint64_t mask = 0;
#if defined(FTC_AVX2)
    for (int i = 0; i < 2; i++) {
        __m256i moved = _mm256_add_epi8(_mm256_loadu_si256((const __m256i *)p + i), _mm256_set1_epi8((char)(128 - low)));
        __m256i inside = _mm256_cmpgt_epi8(_mm256_set1_epi8((char)(high - low - 127)), moved);
        mask |= (uint64_t)(uint32_t)_mm256_movemask_epi8(inside) << 32 * i;
    }
#elif defined(FTC_SSE2)
    for (int i = 0; i < 4; i++) {
        __m128i moved = _mm_add_epi8(_mm_loadu_si128((const __m128i *)p + i), _mm_set1_epi8((char)(128 - low)));
        __m128i inside = _mm_cmpgt_epi8(_mm_set1_epi8((char)(high - low - 127)), moved);
        mask |= (uint64_t)_mm_movemask_epi8(inside) << 16 * i;
    }
#elif defined(FTC_NEON)
    const uint8x16_t bits = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    uint8x16_t part[4];
    for (int i = 0; i < 4; i++) {
        uint8x16_t moved = vsubq_u8(vld1q_u8(p + 16 * i), vdupq_n_u8(low));
        part[i] = vandq_u8(vcleq_u8(moved, vdupq_n_u8(high - low)), bits);
    }
    uint8x16_t sums = vpaddq_u8(vpaddq_u8(part[0], part[1]), vpaddq_u8(part[2], part[3]));
    mask = vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)), 0);
#else
    for (int i = 0; i < 64; i++) mask |= (uint64_t)(low <= p[i] && p[i] <= high) << i;
#endif
    return mask;
}

/* ---- Bits ---- */

static inline int popcount(uint64_t x) {
#if defined(FTC_AVX2)
    return (int)_mm_popcnt_u64(x);
#else
    x -= x >> 1 & 0x5555555555555555;
    x = (x & 0x3333333333333333) + (x >> 2 & 0x3333333333333333);
    return (int)(((x + (x >> 4)) & 0x0F0F0F0F0F0F0F0F) * 0x0101010101010101 >> 56);
#endif
}

/* The index of the lowest set bit; any value when there is none. */
static inline int lowest_bit(uint64_t x) {
#if defined(FTC_AVX2)
    return (int)_tzcnt_u64(x);
#elif defined(__GNUC__) && !defined(FTC_PORTABLE)
    return __builtin_ctzll(x | (uint64_t)1 << 63);
#else
    return popcount(~x & (x - 1));
#endif
}

/* The high half of the 128-bit product, xor its low half. */
static inline uint64_t folded_product(uint64_t a, uint64_t b) {
#if defined(__GNUC__) && defined(FTC_AVX2)
    uint64_t low, high; /* GCC would pass a 128-bit integer through the stack */
    __asm__("mulx %3, %0, %1" : "=r"(low), "=r"(high) : "d"(a), "r"(b));
    return high ^ low;
#elif defined(__SIZEOF_INT128__) && !defined(FTC_PORTABLE)
    __uint128_t product = (__uint128_t)a * b;
    return (uint64_t)(product >> 64) ^ (uint64_t)product;
#else
    uint64_t a0 = (uint32_t)a, a1 = a >> 32, b0 = (uint32_t)b, b1 = b >> 32;
    uint64_t middle = a1 * b0 + (a0 * b0 >> 32), other = a0 * b1 + (uint32_t)middle;
    return (a1 * b1 + (middle >> 32) + (other >> 32)) ^ a * b;
#endif
}

/* ---- Memory and the processor ---- */

static inline void prefetch(const void *p) {
#if defined(__GNUC__)
    __builtin_prefetch(p);
#elif defined(FTC_AVX2) || defined(FTC_SSE2)
    _mm_prefetch((const char *)p, _MM_HINT_T0);
#endif
}

static inline void advise_huge_pages(void *p, size_t size) {
#ifdef MADV_HUGEPAGE
    size_t into_page = (uintptr_t)p % 4096;
    madvise((char *)p - into_page, size + into_page, MADV_HUGEPAGE);
#endif
}

/* Gives whole pages back, so that their next touch can bring huge ones. Their contents are lost. */
static inline void release_pages(void *p, size_t size) {
#ifdef MADV_HUGEPAGE
    madvise(p, size, MADV_DONTNEED);
#endif
}

static inline int cpu_has_avx2(void) {
#if defined(__GNUC__) && defined(__x86_64__)
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
           __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt");
#elif defined(_M_X64)
    int basic[4], extended[4];
    __cpuid(basic, 1);
    __cpuidex(extended, 7, 0);
    int system_saves_registers = (basic[2] >> 27 & 1) && (_xgetbv(0) & 6) == 6;
    return system_saves_registers && (extended[1] & 0x128) == 0x128;
#else
    return 0;
#endif
}

#endif
