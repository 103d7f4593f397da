#include "warp.cuh"

// One warp for each row.
template <class T> __global__ void row_sum(T *sums, const T *rows, int width)
{
	T sum = 0;

	for (int column = threadIdx.x; column < width; column += 32)
		sum += rows[blockIdx.x * width + column];
	sum = warp_sum(sum);
	if (threadIdx.x == 0)
		sums[blockIdx.x] = sum;
}

// A template has machine code to compare only where it is instantiated.
template __global__ void row_sum(float *, const float *, int);
template __global__ void row_sum(int *, const int *, int);
