// Runs the CUDA kernel on the CPU: a block's threads are real threads, with a real barrier.
#include <barrier>
#include <bit>
#include <cmath>
#include <thread>
#include <vector>

struct Index { int x; };
static thread_local Index threadIdx;
static Index blockIdx, blockDim;
static std::barrier<>* block;

#define __device__
#define __global__
#define __shared__ static
#define __syncthreads() block->arrive_and_wait()
#define __int_as_float(bits) std::bit_cast<float>(bits)
#define atomicAdd(place, amount) __atomic_fetch_add(place, amount, __ATOMIC_RELAXED)

#include KERNEL

extern "C" void launch(int blocks, int threads, const Quad* quads, const float* scores,
                       const int* numbers, int k, int rectangle_iou, int quad_iou, float* words,
                       int* counts) {
    blockDim.x = threads;
    for (blockIdx.x = 0; blockIdx.x < blocks; ++blockIdx.x) {
        std::barrier<> barrier(threads);
        block = &barrier;
        std::vector<std::jthread> running;
        for (int t = 0; t < threads; ++t)
            running.emplace_back([=] {
                threadIdx.x = t;
                quad_nms(quads, scores, numbers, k, rectangle_iou, quad_iou, words, counts);
            });
    }
}
