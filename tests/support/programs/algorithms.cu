// Thrust's and CUB's device-wide algorithms against the host's. Prints the name of each that agrees.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cub/cub.cuh>
#include <numeric>
#include <thrust/device_vector.h>
#include <thrust/transform.h>
#include <vector>

template <class T> std::vector<T> download(const thrust::device_vector<T> &values)
{
	std::vector<T> copy(values.size());
	thrust::copy(values.begin(), values.end(), copy.begin());
	return copy;
}

template <class Call> void with_workspace(Call call)
{
	size_t size = 0;
	call(nullptr, size);
	thrust::device_vector<char> room(size);
	if (cudaError_t error = call(room.data().get(), size) ?: cudaDeviceSynchronize())
		printf("%s\n", cudaGetErrorString(error));
}

#define CUB(name, ...)                                                                             \
	with_workspace([&](void *room, size_t &size) { return cub::name(room, size, __VA_ARGS__); })
#define REPORT(name, agrees) printf("%s %s\n", name, (agrees) ? "agrees" : "DIFFERS")

struct axpy {
	__host__ __device__ float operator()(float x, float y) const { return 2 * x + y; }
};

int main()
{
	const int count = 40003;
	std::vector<int> keys(count), wanted_keys(count);
	std::vector<float> floats(count), wanted(count);
	std::vector<long long> longs(count);
	for (int i = 0; i < count; i++) {
		keys[i] = (int)(i * 2654435761u >> 12) % 20001 - 10000;
		floats[i] = (float)(keys[i] % 64); // so that every sum is exact
		longs[i] = keys[i] * 1000003LL;
	}
	thrust::device_vector<int> k(keys), k_out(count);
	thrust::device_vector<float> f(floats), f_out(count);
	thrust::device_vector<long long> l(longs), l_out(1);

	thrust::transform(f.begin(), f.end(), f.begin(), f_out.begin(), axpy{});
	std::transform(floats.begin(), floats.end(), floats.begin(), wanted.begin(), axpy{});
	REPORT("transform", download(f_out) == wanted);

	CUB(DeviceScan::InclusiveSum, k.data().get(), k_out.data().get(), count);
	std::partial_sum(keys.begin(), keys.end(), wanted_keys.begin());
	REPORT("scan", download(k_out) == wanted_keys);

	CUB(DeviceReduce::Sum, f.data().get(), f_out.data().get(), count);
	REPORT("sum", f_out[0] == std::accumulate(floats.begin(), floats.end(), 0.f));
	CUB(DeviceReduce::Max, f.data().get(), f_out.data().get(), count);
	REPORT("max", f_out[0] == *std::max_element(floats.begin(), floats.end()));
	CUB(DeviceReduce::Sum, l.data().get(), l_out.data().get(), count);
	REPORT("long sum", l_out[0] == std::accumulate(longs.begin(), longs.end(), 0LL));

	CUB(DeviceRadixSort::SortKeys, k.data().get(), k_out.data().get(), count);
	std::sort(keys.begin(), keys.end());
	REPORT("radix sort", download(k_out) == keys);
	setenv("KREPLAY_SCHEDULE", "merge sort", true);
	CUB(DeviceMergeSort::SortKeys, k.data().get(), count, cuda::std::less<>{});
	REPORT("merge sort", download(k) == keys);
}
