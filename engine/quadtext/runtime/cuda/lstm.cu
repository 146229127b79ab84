// The recurrence of a bidirectional LSTM, one block a sequence and direction.
//
// Each thread keeps one row of the recurrent weights in its registers, so all the frames take one
// launch. cuDNN takes several for each frame, and a GPU then spends its time on launches.

#define UNITS 128
#define GATES (4 * UNITS)  // Input, forget, cell and output, as in PyTorch.

struct Pair { float low, high; };

static __device__ Pair unpacked(unsigned halves) {
#ifdef __CUDA_ARCH__
    Pair pair;
    // Volatile, or the conversions would be hoisted out of the loop, into twice the registers.
    asm volatile("{ .reg .b16 l, h; mov.b32 {l, h}, %2; cvt.f32.f16 %0, l; cvt.f32.f16 %1, h; }"
                 : "=f"(pair.low), "=f"(pair.high) : "r"(halves));
    return pair;
#else
    return Pair{from_half(halves), from_half(halves >> 16)};
#endif
}

// inputs (T, B, 2, GATES): each frame's share of the gates, with both biases.
// weights (2, UNITS / 2, GATES): pairs of FP16 weights. outputs (T, B, 2, UNITS).
extern "C" __global__ void __launch_bounds__(GATES) lstm(
    const float* inputs, const unsigned* weights, int frames, float* outputs
) {
    __shared__ __align__(16) float hidden[UNITS];
    __shared__ float gates[GATES];
    const int row = threadIdx.x, backwards = blockIdx.y;
    unsigned own[UNITS / 2];
#pragma unroll
    for (int i = 0; i < UNITS / 2; ++i) own[i] = weights[(backwards * UNITS / 2 + i) * GATES + row];
    float cell = 0;
    if (row < UNITS) hidden[row] = 0;
    __syncthreads();

    for (int step = 0; step < frames; ++step) {
        const int frame = backwards ? frames - 1 - step : step;
        const int place = (frame * gridDim.x + blockIdx.x) * 2 + backwards;
        const float given = inputs[place * GATES + row];
        float even = 0, odd = 0;
#pragma unroll
        for (int i = 0; i < UNITS / 2; ++i) {
            const Pair pair = unpacked(own[i]);
            even = fmaf(pair.low, hidden[2 * i], even);
            odd = fmaf(pair.high, hidden[2 * i + 1], odd);
        }
        const float sum = given + even + odd;
        gates[row] = row / UNITS == 2 ? tanhf(sum) : 1 / (1 + expf(-sum));
        __syncthreads();
        if (row < UNITS) {
            cell = gates[UNITS + row] * cell + gates[row] * gates[2 * UNITS + row];
            outputs[place * UNITS + row] = hidden[row] = gates[3 * UNITS + row] * tanhf(cell);
        }
        __syncthreads();
    }
}
