// The benchmark's kernels, in their textbook forms. scalar.c computes the same in plain C.

extern "C" __global__ void elementwise(float *out, const float *a, const float *b, int n)
{
	int i = blockIdx.x * blockDim.x + threadIdx.x;
	if (i < n)
		out[i] = 1.5f * a[i] + b[i];
}

// Each block of 256 threads sums 4096 elements: a loop, and then a tree in shared memory.
extern "C" __global__ void reduction(float *out, const float *a, const float *, int n)
{
	__shared__ float partial[256];
	float sum = 0;
	for (int i = blockIdx.x * 4096 + threadIdx.x; i < (blockIdx.x + 1) * 4096 && i < n; i += 256)
		sum += a[i];
	partial[threadIdx.x] = sum;
	__syncthreads();
	for (int step = 128; step > 0; step /= 2) {
		if (threadIdx.x < step)
			partial[threadIdx.x] += partial[threadIdx.x + step];
		__syncthreads();
	}
	if (threadIdx.x == 0)
		out[blockIdx.x] = partial[0];
}

// One warp for each row of an n by n matrix.
extern "C" __global__ void softmax(float *out, const float *a, const float *, int n)
{
	int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
	float peak = -1e30f, sum = 0;
	for (int i = lane; i < n; i += 32)
		peak = fmaxf(peak, a[row * n + i]);
	for (int step = 16; step > 0; step /= 2)
		peak = fmaxf(peak, __shfl_xor_sync(~0u, peak, step));
	for (int i = lane; i < n; i += 32)
		sum += out[row * n + i] = expf(a[row * n + i] - peak);
	for (int step = 16; step > 0; step /= 2)
		sum += __shfl_xor_sync(~0u, sum, step);
	for (int i = lane; i < n; i += 32)
		out[row * n + i] /= sum;
}

// A 5 by 5 filter b over an n by n image, with zeros beyond its edges.
extern "C" __global__ void convolution(float *out, const float *a, const float *b, int n)
{
	int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
	float sum = 0;
	for (int dy = -2; dy <= 2; dy++)
		for (int dx = -2; dx <= 2; dx++)
			if (y + dy >= 0 && y + dy < n && x + dx >= 0 && x + dx < n)
				sum += a[(y + dy) * n + x + dx] * b[(dy + 2) * 5 + dx + 2];
	out[y * n + x] = sum;
}

// n by n matrices, through 16 by 16 tiles in shared memory.
extern "C" __global__ void matmul(float *out, const float *a, const float *b, int n)
{
	__shared__ float left[16][16], right[16][16];
	int x = threadIdx.x, y = threadIdx.y, column = blockIdx.x * 16 + x, row = blockIdx.y * 16 + y;
	float sum = 0;
	for (int start = 0; start < n; start += 16) {
		left[y][x] = a[row * n + start + x];
		right[y][x] = b[(start + y) * n + column];
		__syncthreads();
		for (int k = 0; k < 16; k++)
			sum += left[y][k] * right[k][x];
		__syncthreads();
	}
	out[row * n + column] = sum;
}
