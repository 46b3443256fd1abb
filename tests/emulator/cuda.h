// The part of CUDA C++ that kernels/ uses, for g++.
//
// Blocks run one after another, and each thread is a fiber. A warp runs as far as it can before the next one starts,
// and every other block runs its threads backwards, so a missing barrier gives a wrong result and not a lucky one.

#include <math.h>
#include <setjmp.h>
#include <string.h>
#include <ucontext.h>

#include <type_traits>
#include <utility>

#define __global__
#define __device__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __shared__ static

struct dim3 { unsigned x, y, z; };
struct alignas(8) float2 { float x, y; };
struct alignas(16) float4 { float x, y, z, w; };
struct alignas(8) uint2 { unsigned x, y; };
struct alignas(16) uint4 { unsigned x, y, z, w; };
static dim3 threadIdx, blockIdx, blockDim, gridDim;

namespace emulator {

enum State { READY, AT_WARP, AT_BLOCK, DONE };
struct Message { char bytes[16]; };
struct Fiber { jmp_buf place; State state; unsigned mask; Message sent; };

static Fiber fibers[1024];
static Message delivered[1024];
static char stacks[1024][1 << 15];
static jmp_buf scheduler;
static int current, started, votes;
static void (*body)();

static void pause_at(State state)
{
    fibers[current].state = state;
    if (!_setjmp(fibers[current].place)) _longjmp(scheduler, 1);
}

static void run_forever()
{
    for (;; pause_at(DONE)) body();
}

static void resume(int thread)
{
    current = thread;
    threadIdx = {thread % blockDim.x, thread / blockDim.x % blockDim.y, thread / blockDim.x / blockDim.y};
    if (!_setjmp(scheduler)) _longjmp(fibers[thread].place, 1);
}

// A fiber needs ucontext only to get onto its stack. After that, _longjmp switches without a system call.
static void start(int thread)
{
    ucontext_t context;
    getcontext(&context);
    context.uc_stack = {stacks[thread], 0, sizeof stacks[thread]};
    makecontext(&context, [] { pause_at(DONE); run_forever(); }, 0);
    current = thread;
    if (!_setjmp(scheduler)) setcontext(&context);
}

// Wake the lanes that wait at a warp operation which all of its lanes have reached.
static bool release_warp(int first, int lanes)
{
    bool released = false;
    for (int lane = 0; lane < lanes; ++lane) {
        if (fibers[first + lane].state != AT_WARP) continue;
        const unsigned mask = fibers[first + lane].mask;
        bool complete = true;
        for (int other = 0; other < lanes; ++other) {
            const Fiber& fiber = fibers[first + other];
            if (mask >> other & 1) complete &= fiber.state == DONE || (fiber.state == AT_WARP && fiber.mask == mask);
        }
        for (int other = 0; complete && other < 32; ++other) {
            Fiber& fiber = fibers[first + other];
            if (!(mask >> other & 1)) continue;
            const bool waits = other < lanes && fiber.state == AT_WARP;
            delivered[first + other] = waits ? fiber.sent : Message{};
            if (waits) fiber.state = READY, released = true;
        }
    }
    return released;
}

static bool run_block(int threads, bool backwards)
{
    const int warps = (threads + 31) / 32;
    for (int thread = 0; thread < threads; ++thread) fibers[thread].state = READY;
    for (bool waiting = true; waiting;) {
        for (int turn = 0; turn < warps; ++turn) {
            const int first = 32 * (backwards ? warps - 1 - turn : turn);
            const int lanes = threads - first < 32 ? threads - first : 32;
            do {
                for (int lane = 0; lane < lanes; ++lane) {
                    const int thread = first + (backwards ? lanes - 1 - lane : lane);
                    if (fibers[thread].state == READY) resume(thread);
                }
            } while (release_warp(first, lanes));
        }
        waiting = false, votes = 0;
        for (int thread = 0; thread < threads; ++thread) {
            Fiber& fiber = fibers[thread];
            if (fiber.state == AT_WARP) return false;
            if (fiber.state == AT_BLOCK) fiber.state = READY, waiting = true, votes += fiber.mask;
        }
    }
    return true;
}

template <class... Parameters, size_t... Positions>
static void call(void (*kernel)(Parameters...), void** arguments, std::index_sequence<Positions...>)
{
    kernel(*static_cast<Parameters*>(arguments[Positions])...);
}

#define LAUNCH_PARAMETERS const dim3* shape, void** arguments, const int* sizes, int count
#define LAUNCH_ARGUMENTS shape, arguments, sizes, count

template <class... Parameters>
static int launch(void (*kernel)(Parameters...), LAUNCH_PARAMETERS)
{
    const int wanted[] = {sizeof(Parameters)...};
    if (count != sizeof...(Parameters) || memcmp(sizes, wanted, sizeof wanted)) return 1;
    static void (*function)(Parameters...);
    static void** values;
    function = kernel, values = arguments, gridDim = shape[0], blockDim = shape[1];
    body = [] { call(function, values, std::index_sequence_for<Parameters...>{}); };
    const int threads = blockDim.x * blockDim.y * blockDim.z;
    while (started < threads) start(started++);
    bool backwards = false;
    for (blockIdx.z = 0; blockIdx.z < gridDim.z; ++blockIdx.z)
        for (blockIdx.y = 0; blockIdx.y < gridDim.y; ++blockIdx.y)
            for (blockIdx.x = 0; blockIdx.x < gridDim.x; ++blockIdx.x, backwards = !backwards)
                if (!run_block(threads, backwards)) return started = 0, 2;
    return 0;
}

static int lane() { return current % 32; }

// Give `value` to the lanes of `mask`. Each can then be read with `from`, until the next warp operation.
template <class T>
static void exchange(unsigned mask, const T& value)
{
    static_assert(sizeof value <= sizeof(Message));
    memcpy(fibers[current].sent.bytes, &value, sizeof value);
    fibers[current].mask = mask;
    pause_at(AT_WARP);
}

template <class T>
static T from(int source)
{
    T value;
    memcpy(&value, delivered[current - lane() + source].bytes, sizeof value);
    return value;
}

template <class T>
static T shuffle(unsigned mask, T value, int source)
{
    exchange(mask, value);
    return 0 <= source && source < 32 ? from<T>(source) : value;
}

}  // namespace emulator

static int __syncthreads_count(int vote)
{
    emulator::fibers[emulator::current].mask = vote != 0;
    emulator::pause_at(emulator::AT_BLOCK);
    return emulator::votes;
}
static int __syncthreads_or(int vote) { return __syncthreads_count(vote) > 0; }
static void __syncthreads() { __syncthreads_count(0); }
static void __syncwarp(unsigned mask = ~0u) { emulator::exchange(mask, 0); }

template <class T> T __shfl_sync(unsigned mask, T value, int lane) { return emulator::shuffle(mask, value, lane % 32); }
template <class T>
T __shfl_xor_sync(unsigned mask, T value, int bits) { return emulator::shuffle(mask, value, emulator::lane() ^ bits); }
template <class T>
T __shfl_up_sync(unsigned mask, T value, int by) { return emulator::shuffle(mask, value, emulator::lane() - by); }
template <class T>
T __shfl_down_sync(unsigned mask, T value, int by) { return emulator::shuffle(mask, value, emulator::lane() + by); }

static unsigned __ballot_sync(unsigned mask, int vote)
{
    emulator::exchange(mask, vote);
    unsigned bits = 0;
    for (int lane = 0; lane < 32; ++lane) bits |= unsigned(emulator::from<int>(lane) != 0) << lane;
    return bits & mask;
}

template <class T>
T atomicAdd(T* address, std::common_type_t<T> value)
{
    static_assert(!std::is_same_v<T, long long>, "CUDA adds only unsigned 64-bit integers atomically");
    return std::exchange(*address, *address + value);
}

static unsigned atomicOr(unsigned* address, unsigned bits) { return std::exchange(*address, *address | bits); }

template <class A, class B> std::common_type_t<A, B> min(A a, B b) { return a < b ? a : b; }
template <class A, class B> std::common_type_t<A, B> max(A a, B b) { return a > b ? a : b; }
static int __popc(unsigned bits) { return __builtin_popcount(bits); }
static int __ffs(unsigned bits) { return __builtin_ffs(bits); }
static float __fmul_rn(float a, float b) { volatile float product = a * b; return product; }
static float4 make_float4(float x, float y, float z, float w) { return {x, y, z, w}; }

// What the kernels write in PTX, which g++ cannot read.

static unsigned short to_half(float value) { return __builtin_bit_cast(unsigned short, (_Float16)value); }

static float from_half(unsigned short bits)
{
    static float table[1 << 16];  // Converting is slow without the F16C instructions.
    return table[bits] ? table[bits] : table[bits] = __builtin_bit_cast(_Float16, bits);
}

// mma.m16n8k8, with the fragments of the PTX manual, rounding towards zero as the tensor cores do.
static void multiply_16x8x8(float sums[4], unsigned a_upper, unsigned a_lower, unsigned b)
{
    struct Registers { unsigned a[2], b; };
    emulator::exchange(~0u, Registers{{a_upper, a_lower}, b});
    const int group = emulator::lane() / 4, member = emulator::lane() % 4;
    for (int i = 0; i < 4; ++i) {
        double sum = sums[i];
        for (int pair = 0; pair < 4; ++pair) {
            const unsigned x = emulator::from<Registers>(4 * group + pair).a[i / 2];
            const unsigned y = emulator::from<Registers>(4 * (2 * member + i % 2) + pair).b;
            sum += (double)from_half(x) * from_half(y) + (double)from_half(x >> 16) * from_half(y >> 16);
        }
        sums[i] = __builtin_bit_cast(double, __builtin_bit_cast(unsigned long long, sum) >> 29 << 29);
    }
}
