#pragma once

template <class T> __device__ T warp_sum(T value)
{
	for (int distance = 16; distance > 0; distance /= 2)
		value += __shfl_down_sync(0xffffffff, value, distance);
	return value;
}
