"""CUDA C++ whose kernel calls device functions."""

CALLS = """
struct Pair { long long a; char b[3]; };
__device__ __noinline__ int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
__device__ __noinline__ Pair swap(Pair p, int i) { p.b[i] += p.a; p.a = p.b[1]; return p; }
__device__ __noinline__ void nest(int *sum, int n) {
  int own = n; if (n) nest(&own, n - 1); *sum += own; }
__device__ int twice(int x) { return 2 * x; }
__device__ int negated(int x) { return -x; }
__device__ int (*table[2])(int) = {twice, negated};
struct Shape { __device__ virtual int sides() const = 0; };
struct Triangle : Shape { __device__ int sides() const override { return 3; } };
struct Square : Shape { __device__ int sides() const override { return 4; } };
__device__ __noinline__ int across(int x) { return __shfl_xor_sync(~0u, x, 1); }
extern "C" __global__ void k(int (*out)[7]) {
  int t = threadIdx.x, *own = out[t];
  own[0] = fib(t % 12);
  own[1] = swap(Pair{t, {1, 2, 3}}, t % 3).a;
  nest(own + 2, t % 9);
  own[3] = table[t % 2](t);
  Shape *shape = t % 3 ? (Shape *)new Triangle : new Square;
  own[4] = shape->sides();
  free(shape);
  own[5] = t % 2 ? across(t) : -across(2 * t);
  switch (t % 6) { case 0: own[6] = fib(7); break; case 1: own[6] = 4; case 2: own[6] += 5; break;
                   case 3: own[6] = t; break; case 4: return; default: own[6] = -1; }
}"""
