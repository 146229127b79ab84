// The batched cascaded NMS, one block an image. It gives what detection/nms.py gives.
//
// It includes no header, so that NVRTC and a C++ compiler take it as it is. Its arguments are in
// the order of a TensorRT ahead-of-time plugin: inputs, 32-bit scalars, outputs.

#define CAPACITY 3840  // The most that TensorRT's TopK gives.

struct Point { float x, y; };
struct Quad { Point p[4]; };
struct Box { float left, top, right, bottom; };
// Clipping four corners by four edges leaves eight at most; rounding can add a few.
#define MOST_CORNERS 16
struct Polygon { Point p[MOST_CORNERS]; int n; };

static __device__ Point minus(Point a, Point b) { return Point{a.x - b.x, a.y - b.y}; }
static __device__ Point plus(Point a, Point b) { return Point{a.x + b.x, a.y + b.y}; }
static __device__ float cross(Point a, Point b) { return a.x * b.y - a.y * b.x; }
static __device__ float turn(Point a, Point b, Point c) { return cross(minus(b, a), minus(c, a)); }

static __device__ float signed_area(const Quad& q) {
    return cross(minus(q.p[2], q.p[0]), minus(q.p[3], q.p[1])) / 2;
}

static __device__ Point centre(const Quad& q) {
    Point sum = plus(plus(plus(q.p[0], q.p[1]), q.p[2]), q.p[3]);
    return Point{sum.x / 4, sum.y / 4};
}

static __device__ Box bounds(const Quad& q) {
    Box b = {q.p[0].x, q.p[0].y, q.p[0].x, q.p[0].y};
    for (int i = 1; i < 4; ++i)
        b = Box{fminf(b.left, q.p[i].x), fminf(b.top, q.p[i].y),
                fmaxf(b.right, q.p[i].x), fmaxf(b.bottom, q.p[i].y)};
    return b;
}

static __device__ float box_area(Box b) {
    return fmaxf(b.right - b.left, 0.f) * fmaxf(b.bottom - b.top, 0.f);
}

static __device__ float shared_box_area(Box a, Box b) {
    return box_area(Box{fmaxf(a.left, b.left), fmaxf(a.top, b.top),
                        fminf(a.right, b.right), fminf(a.bottom, b.bottom)});
}

// The first pass: the rectangles overlap, and the other's centre lies within the best quad.
static __device__ bool rectangles_clash(const Quad& best, const Quad& other, float iou) {
    Box a = bounds(best), b = bounds(other);
    float shared = shared_box_area(a, b);
    if (!(shared > iou * (box_area(a) + box_area(b) - shared))) return false;
    Point along = plus(minus(best.p[1], best.p[0]), minus(best.p[2], best.p[3]));
    Point down = plus(minus(best.p[3], best.p[0]), minus(best.p[2], best.p[1]));
    Point offset = minus(centre(other), centre(best));
    return fmaxf(fabsf(cross(offset, along)), fabsf(cross(offset, down))) <= signed_area(best);
}

// A concave or crossed quad counts as its convex hull. Measuring from `origin` keeps precision.
static __device__ Polygon hull(const Quad& q, Point origin) {
    Point s[4];
    for (int i = 0; i < 4; ++i) {
        Point next = minus(q.p[i], origin);
        int j = i;
        for (; j > 0 && (s[j - 1].x > next.x || (s[j - 1].x == next.x && s[j - 1].y > next.y)); --j)
            s[j] = s[j - 1];
        s[j] = next;
    }
    Polygon h;
    h.n = 0;
    for (int side = 0; side < 2; ++side) {
        int first = h.n;
        for (int i = 0; i < 4; ++i) {
            Point next = s[side ? 3 - i : i];
            while (h.n >= first + 2 && turn(h.p[h.n - 2], h.p[h.n - 1], next) <= 0) --h.n;
            h.p[h.n++] = next;
        }
        --h.n;
    }
    return h;
}

static __device__ float area(const Polygon& g) {
    float twice = 0;
    for (int i = 2; i < g.n; ++i) twice += turn(g.p[0], g.p[i - 1], g.p[i]);
    return twice / 2;
}

// The part of a convex polygon on the inner side of the edge from a to b.
static __device__ Polygon clipped(const Polygon& g, Point a, Point b) {
    Polygon out;
    out.n = 0;
    for (int i = 0; i < g.n && out.n + 2 <= MOST_CORNERS; ++i) {
        Point from = g.p[i], to = g.p[(i + 1) % g.n];
        float near = turn(a, b, from), far = turn(a, b, to);
        if (near >= 0) out.p[out.n++] = from;
        if ((near >= 0) != (far >= 0)) {
            float t = near / (near - far);
            out.p[out.n++] = Point{from.x + t * (to.x - from.x), from.y + t * (to.y - from.y)};
        }
    }
    return out;
}

static __device__ bool quads_clash(const Quad& best, const Quad& other, float iou) {
    if (shared_box_area(bounds(best), bounds(other)) == 0) return false;
    Polygon a = hull(best, best.p[0]), b = hull(other, best.p[0]);
    float both = area(a) + area(b);
    for (int i = 0; i < a.n; ++i) b = clipped(b, a.p[i], a.p[(i + 1) % a.n]);
    float shared = area(b);
    return shared > iou * (both - shared);
}

// quads (B, K, 8), scores (B, K) and numbers (B, K), in any order; a score of 0 marks padding. Of
// equal scores, the lower number wins. The two thresholds are the bits of floats.
// words (B, K, 9): each kept quad and its score, best first, then zeros.
// counts (B, 2): the words kept, and the candidates. If those are K, some may be missing.
extern "C" __global__ void quad_nms(
    const Quad* quads, const float* scores, const int* numbers,
    int k, int rectangle_iou, int quad_iou,
    float* words, int* counts
) {
    __shared__ short listed[CAPACITY], ranked[CAPACITY];
    __shared__ bool alive[CAPACITY];
    __shared__ int over, valid, kept;
    const int first = threadIdx.x, step = blockDim.x, image = blockIdx.x;
    quads += image * k, scores += image * k, numbers += image * k;
    words += image * k * 9, counts += image * 2;

    if (first == 0) over = valid = kept = 0;
    __syncthreads();
    for (int i = first; i < k; i += step) {
        if (!(scores[i] > 0)) continue;
        atomicAdd(&over, 1);
        if (signed_area(quads[i]) > 1) listed[atomicAdd(&valid, 1)] = i;
    }
    __syncthreads();

    const int n = valid;
    for (int i = first; i < n; i += step) {
        int own = listed[i], rank = 0;
        for (int j = 0; j < n; ++j) {
            int rival = listed[j];
            rank += scores[rival] > scores[own] ||
                    (scores[rival] == scores[own] && numbers[rival] < numbers[own]);
        }
        ranked[rank] = own;
        alive[rank] = true;
    }
    __syncthreads();

    for (int pass = 0; pass < 2; ++pass) {
        for (int i = 0; i < n; ++i) {
            // Only later entries are written before the next barrier, so all threads agree here.
            if (!alive[i]) continue;
            const Quad best = quads[ranked[i]];
            for (int j = i + 1 + first; j < n; j += step) {
                if (!alive[j]) continue;
                const Quad other = quads[ranked[j]];
                alive[j] = pass == 0 ? !rectangles_clash(best, other, __int_as_float(rectangle_iou))
                                     : !quads_clash(best, other, __int_as_float(quad_iou));
            }
            __syncthreads();
        }
        __syncthreads();
    }

    if (first == 0) {
        for (int i = 0; i < n; ++i)
            if (alive[i]) listed[kept++] = ranked[i];
        counts[0] = kept;
        counts[1] = over;
    }
    __syncthreads();
    for (int i = first; i < k * 9; i += step) {
        int row = i / 9, column = i % 9;
        words[i] = row >= kept ? 0.f
                   : column == 8 ? scores[listed[row]]
                                 : ((const float*)(quads + listed[row]))[column];
    }
}
