// Runs the CUDA kernels on the CPU: a block's threads are real threads, with a real barrier.
#include <barrier>
#include <bit>
#include <cmath>
#include <thread>
#include <utility>
#include <vector>

struct Index { int x, y; };
static thread_local Index threadIdx;
static Index blockIdx, blockDim, gridDim;
static std::barrier<>* block;

#define __device__
#define __global__
#define __shared__ static
#define __align__(bytes)
#define __launch_bounds__(threads)
#define __syncthreads() block->arrive_and_wait()
#define __int_as_float(bits) std::bit_cast<float>(bits)
#define atomicAdd(place, amount) __atomic_fetch_add(place, amount, __ATOMIC_RELAXED)

static float from_half(unsigned short bits) { return std::bit_cast<_Float16>(bits); }

#include SOURCE

// As for cuLaunchKernel, `values` points to each argument.
template <typename... Types, std::size_t... numbers>
static void call(void (*kernel)(Types...), void** values, std::index_sequence<numbers...>) {
    kernel(*static_cast<Types*>(values[numbers])...);
}

template <typename... Types>
static void call(void (*kernel)(Types...), void** values) {
    call(kernel, values, std::index_sequence_for<Types...>());
}

extern "C" void launch(int columns, int rows, int threads, void** values) {
    gridDim = {columns, rows};
    blockDim.x = threads;
    for (blockIdx.y = 0; blockIdx.y < rows; ++blockIdx.y)
        for (blockIdx.x = 0; blockIdx.x < columns; ++blockIdx.x) {
            std::barrier<> barrier(threads);
            block = &barrier;
            auto run = [=](int thread) { threadIdx.x = thread, call(KERNEL, values); };
            std::vector<std::jthread> others;
            for (int thread = 1; thread < threads; ++thread) others.emplace_back(run, thread);
            run(0);
        }
}
