from libc.stdint cimport int8_t, int32_t, uint8_t, uint64_t


cdef extern from "primitives.h" nogil:
    const char* INSTRUCTION_SET

    ctypedef struct lanes:
        pass

    lanes lanes_add(lanes a, lanes b)
    lanes lanes_sub(lanes a, lanes b)
    lanes lanes_mul(lanes a, lanes b)
    lanes lanes_div(lanes a, lanes b)
    lanes lanes_min(lanes a, lanes b)
    lanes lanes_max(lanes a, lanes b)
    lanes lanes_load(const float* p)
    void lanes_store(float* p, lanes a)
    lanes lanes_splat(float x)
    lanes lanes_load_int8(const int8_t* p)
    unsigned lanes_above(lanes a, lanes b)
    lanes lanes_if_above(lanes a, lanes b, lanes value)
    lanes lanes_exchange(lanes a, int bits)
    lanes lanes_pick(lanes a, lanes b, int bit)
    lanes lanes_power_of_two(lanes a)

    unsigned ints_equal(const int32_t* p, int32_t value)
    uint64_t bytes_between(const uint8_t* p, uint8_t low, uint8_t high)

    int popcount(uint64_t x)
    int lowest_bit(uint64_t x)
    uint64_t folded_product(uint64_t a, uint64_t b)

    void prefetch(const void* p)
    void advise_huge_pages(void* p, size_t size)
    void release_pages(void* p, size_t size)
    bint cpu_has_avx2()


cdef enum:
    LANES = 8


cdef inline lanes lanes_axpy(lanes total, float scale, lanes x) noexcept nogil:
    return lanes_add(total, lanes_mul(lanes_splat(scale), x))


cdef inline lanes lanes_abs(lanes x) noexcept nogil:
    return lanes_max(x, lanes_sub(lanes_splat(0), x))


cdef inline float lanes_sum(lanes x) noexcept nogil:
    cdef float at[LANES]
    lanes_store(at, x)
    return ((at[0] + at[4]) + (at[1] + at[5])) + ((at[2] + at[6]) + (at[3] + at[7]))


cdef inline lanes lanes_exp(lanes x) noexcept nogil:
    """exp(x) to about 2e-7, for x clamped to [-87, 87], as 2**n times a short Taylor series."""
    cdef lanes rounder = lanes_splat(12582912.0)  # adding 1.5 * 2**23 drops the fraction
    x = lanes_max(lanes_min(x, lanes_splat(87)), lanes_splat(-87))
    cdef lanes n = lanes_sub(lanes_axpy(rounder, 1.44269504, x), rounder)
    cdef lanes rest = lanes_axpy(lanes_axpy(x, -0.693359375, n), 2.12194440e-4, n)
    cdef lanes series = lanes_axpy(lanes_splat(1.0 / 120), 1.0 / 720, rest)
    series = lanes_add(lanes_mul(series, rest), lanes_splat(1.0 / 24))
    series = lanes_add(lanes_mul(series, rest), lanes_splat(1.0 / 6))
    series = lanes_add(lanes_mul(series, rest), lanes_splat(0.5))
    series = lanes_add(lanes_mul(series, rest), lanes_splat(1))
    series = lanes_add(lanes_mul(series, rest), lanes_splat(1))
    return lanes_mul(series, lanes_power_of_two(n))
