/* scalar.c - what kernels.cu computes, as one would write it for one core. */
#include <math.h>

typedef void workload(float *out, const float *a, const float *b, int n);
workload elementwise, reduction, softmax, convolution, matmul;

void elementwise(float *out, const float *a, const float *b, int n)
{
	for (int i = 0; i < n; i++)
		out[i] = 1.5f * a[i] + b[i];
}

void reduction(float *out, const float *a, const float *b, int n)
{
	(void)b;
	for (int start = 0; start < n; start += 4096) {
		float sum = 0;
		for (int i = start; i < start + 4096 && i < n; i++)
			sum += a[i];
		out[start / 4096] = sum;
	}
}

void softmax(float *out, const float *a, const float *b, int n)
{
	(void)b;
	for (int row = 0; row < n; row++, a += n, out += n) {
		float peak = -1e30f, sum = 0;
		for (int i = 0; i < n; i++)
			peak = a[i] > peak ? a[i] : peak;
		for (int i = 0; i < n; i++)
			sum += out[i] = expf(a[i] - peak);
		for (int i = 0; i < n; i++)
			out[i] /= sum;
	}
}

void convolution(float *out, const float *a, const float *b, int n)
{
	for (int y = 0; y < n; y++) {
		for (int x = 0; x < n; x++) {
			float sum = 0;
			for (int dy = -2; dy <= 2; dy++)
				for (int dx = -2; dx <= 2; dx++)
					if (y + dy >= 0 && y + dy < n && x + dx >= 0 && x + dx < n)
						sum += a[(y + dy) * n + x + dx] *
						       b[(dy + 2) * 5 + dx + 2];
			out[y * n + x] = sum;
		}
	}
}

/* Tiled like the kernel, with the innermost loop along rows, which suits a CPU best. */
void matmul(float *out, const float *a, const float *b, int n)
{
	for (int top = 0; top < n; top += 16) {
		for (int left = 0; left < n; left += 16) {
			float sums[16][16] = { 0 };
			for (int start = 0; start < n; start += 16)
				for (int y = 0; y < 16; y++)
					for (int k = start; k < start + 16; k++)
						for (int x = 0; x < 16; x++)
							sums[y][x] += a[(top + y) * n + k] *
								      b[k * n + left + x];
			for (int y = 0; y < 16; y++)
				for (int x = 0; x < 16; x++)
					out[(top + y) * n + left + x] = sums[y][x];
		}
	}
}
