// Uses two devices through the Runtime API, and checks what its manual promises.
#include <cassert>
#include <cstdio>
#include <thread>

#define OK(call) assert((call) == cudaSuccess)

constexpr int N = 64;
constexpr size_t SIZE = N * sizeof(float);

__global__ void scale(float *y, const float *x) { y[threadIdx.x] = FACTOR * x[threadIdx.x]; }

static int current()
{
	int device = -1;
	OK(cudaGetDevice(&device));
	return device;
}

static void expect_scaled(const float *y)
{
	float got[N];
	OK(cudaMemcpy(got, y, SIZE, cudaMemcpyDeviceToHost));
	for (int i = 0; i < N; i++)
		assert(got[i] == FACTOR * (i + 1));
}

int main()
{
	int count, can;
	float ramp[N], *x, *copy, *y;
	cudaStream_t stream;
	cudaEvent_t uploaded;
	cudaPointerAttributes attributes;

	for (int i = 0; i < N; i++)
		ramp[i] = i + 1;
	OK(cudaGetDeviceCount(&count));
	OK(cudaDeviceCanAccessPeer(&can, 1, 0));
	assert(count == 2 && can && current() == 0);
	assert(cudaSetDevice(2) == cudaErrorInvalidDevice && cudaGetLastError());
	OK(cudaMalloc(&x, SIZE));
	OK(cudaMemcpy(x, ramp, SIZE, cudaMemcpyHostToDevice));
	OK(cudaEventCreate(&uploaded));
	OK(cudaEventRecord(uploaded));

	OK(cudaSetDevice(1));
	std::thread([] { assert(current() == 0); }).join();
	OK(cudaMalloc(&copy, SIZE));
	OK(cudaMalloc(&y, SIZE));
	OK(cudaPointerGetAttributes(&attributes, y));
	assert(current() == 1 && attributes.device == 1);
	OK(cudaStreamCreate(&stream));
	OK(cudaStreamWaitEvent(stream, uploaded));
	assert(cudaMemcpyPeer(copy, 2, x, 0, SIZE) == cudaErrorInvalidDevice && cudaGetLastError());
	OK(cudaMemcpyPeerAsync(copy, 1, x, 0, SIZE / 2, stream));
	cudaMemcpy3DPeerParms rest = {};
	rest.srcPtr = make_cudaPitchedPtr(x + N / 2, SIZE / 4, N / 4, 2);
	rest.dstPtr = make_cudaPitchedPtr(copy + N / 2, SIZE / 4, N / 4, 2);
	rest.dstDevice = 1;
	rest.extent = make_cudaExtent(SIZE / 4, 2, 1);
	OK(cudaMemcpy3DPeer(&rest));
	scale<<<1, N, 0, stream>>>(y, copy);
	expect_scaled(y);

	OK(cudaMemset(y, 0, SIZE));
	OK(cudaDeviceEnablePeerAccess(0, 0));
	assert(cudaDeviceEnablePeerAccess(0, 0) == cudaErrorPeerAccessAlreadyEnabled);
	scale<<<1, N>>>(y, x);
	expect_scaled(y);
	OK(cudaDeviceDisablePeerAccess(0));
	assert(cudaDeviceDisablePeerAccess(0) == cudaErrorPeerAccessNotEnabled);

	// The first device outlives the second's reset.
	OK(cudaDeviceReset());
	OK(cudaSetDevice(0));
	scale<<<1, N>>>(x, x);
	expect_scaled(x);
	puts("done");
}
