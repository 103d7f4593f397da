__global__ void saxpy(float *y, const float *x, float a, int n)
{
	int i = blockIdx.x * blockDim.x + threadIdx.x;

	if (i < n)
		y[i] += a * x[i];
}

// NVRTC compiles device code only.
#ifndef __CUDACC_RTC__
void launch_saxpy(float *y, const float *x, float a, int n)
{
	saxpy<<<(n + 255) / 256, 256>>>(y, x, a, n);
}
#endif
