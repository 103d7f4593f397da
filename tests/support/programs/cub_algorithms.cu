// CUB's device algorithms, on sizes that leave the last tile partly filled. They synchronise their
// blocks by decoupled look-back, and carry unwritten registers through it. Prints what went wrong.
#include <algorithm>
#include <cstdio>
#include <cub/cub.cuh>
#include <numeric>
#include <vector>

struct Odd {
	__host__ __device__ bool operator()(int x) const { return x & 1; }
};

struct Less {
	__host__ __device__ bool operator()(int a, int b) const { return a < b; }
};

// Too large for one word with a tile's status, and padded.
struct Wide {
	double sum;
	int count;
	double most;
};

struct Combine {
	__host__ __device__ Wide operator()(const Wide &a, const Wide &b) const
	{
		return { a.sum + b.sum, a.count + b.count, a.most > b.most ? a.most : b.most };
	}
};

template <typename T> static T *upload(const std::vector<T> &values)
{
	T *copy;
	cudaMalloc(&copy, values.size() * sizeof(T));
	cudaMemcpy(copy, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice);
	return copy;
}

template <typename T> static T at(const T *values, size_t index)
{
	T value{};
	cudaMemcpy(&value, values + index, sizeof(T), cudaMemcpyDeviceToHost);
	return value;
}

static int failures;

#define RUN(is_right, algorithm, ...)                                                   \
	do {                                                                            \
		void *room = nullptr;                                                   \
		size_t size = 0;                                                        \
		cub::algorithm(room, size, __VA_ARGS__);                                \
		cudaMalloc(&room, size + 1);                                            \
		bool ran = !cub::algorithm(room, size, __VA_ARGS__) && !cudaDeviceSynchronize(); \
		if (!ran || !(is_right))                                                \
			failures += !!printf("%s of %d: %s\n", #algorithm, n, ran ? "wrong" : "failed"); \
		cudaFree(room);                                                         \
	} while (0)

static void run_all(int n)
{
	std::vector<int> values(n);
	std::vector<Wide> wides(n);
	for (int i = 0; i < n; i++) {
		values[i] = (i / 3 * 2654435761u >> 9) % 1000;
		wides[i] = { double(values[i]), 1, double(values[i]) };
	}
	std::vector<int> sorted = values, runs = values;
	std::sort(sorted.begin(), sorted.end());
	int sum = std::accumulate(values.begin(), values.end(), 0), last = n - 1;
	int odd = std::count_if(values.begin(), values.end(), Odd());
	int zeros = std::count(values.begin(), values.end(), 0);
	int run_count = std::unique(runs.begin(), runs.end()) - runs.begin();
	int *in = upload(values), *out = upload(values), *more = upload(values), *one = upload(values);
	int *bins = upload(std::vector<int>(1000)), *ends = upload(std::vector<int>{ 0, n / 9, n });
	Wide *wide_in = upload(wides), *wide_out = upload(wides);
	float *floats = upload(std::vector<float>(values.begin(), values.end()));
	float *most = upload(std::vector<float>(1));

	RUN(at(out, 0) == sum, DeviceReduce::Sum, in, out, n);
	RUN(at(most, 0) == sorted[last], DeviceReduce::Max, floats, most, n);
	RUN(at(out, 0) == sorted[last], DeviceReduce::ArgMax, in, out, one, n);
	RUN(at(one, 0) == run_count, DeviceReduce::ReduceByKey, in, out, in, more, one, cuda::std::plus<>(), n);
	RUN(at(out, 0) + at(out, 1) == sum, DeviceSegmentedReduce::Sum, in, out, 2, ends, ends + 1);
	RUN(at(out, last) == sum, DeviceScan::InclusiveSum, in, out, n);
	RUN(at(wide_out, last).sum == sum, DeviceScan::InclusiveScan, wide_in, wide_out, Combine(), n);
	RUN(at(out, 0) == values[0], DeviceScan::InclusiveSumByKey, in, in, out, n);
	RUN(at(one, 0) == odd, DeviceSelect::If, in, out, one, n, Odd());
	RUN(at(one, 0) == run_count, DeviceSelect::Unique, in, out, one, n);
	RUN(at(one, 0) == odd, DevicePartition::If, in, out, one, n, Odd());
	RUN(at(one, 0) == run_count, DeviceRunLengthEncode::Encode, in, out, more, one, n);
	RUN(at(bins, 0) == zeros, DeviceHistogram::HistogramEven, in, bins, 201, 0, 200, n);
	RUN(at(bins, 0) == zeros, DeviceHistogram::HistogramEven, in, bins, 1001, 0, 1000, n);
	RUN(at(out, n / 2) == sorted[n / 2], DeviceRadixSort::SortKeys, in, out, n);
	RUN(at(more, n / 2) == sorted[n / 2], DeviceRadixSort::SortPairs, in, out, in, more, n);
	RUN(at(out, n / 2) == sorted[n / 2], DeviceMergeSort::SortKeysCopy, in, out, n, Less());
	RUN(at(out, last) >= at(out, n / 2), DeviceSegmentedRadixSort::SortKeys, in, out, n, 2, ends, ends + 1);
	RUN(at(out, 1) == values[1] - values[0], DeviceAdjacentDifference::SubtractLeftCopy, in, out, n);
	RUN(at(one, 0) == odd, DeviceSelect::If, in, one, n, Odd());
}

// Shows that the checks are on.
__global__ void race(int *word)
{
	*word = threadIdx.x;
}

int main()
{
	for (int n : { 37, 1003, 50021 })
		run_all(n);
	race<<<1, 2>>>(upload(std::vector<int>(1)));
	cudaDeviceSynchronize();
	return failures != 0;
}
