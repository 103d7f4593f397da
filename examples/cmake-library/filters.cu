__constant__ float taps[3] = {0.25f, 0.5f, 0.25f};

__global__ void smooth(float *out, const float *in, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i + 2 < n)
        out[i] = taps[0] * in[i] + taps[1] * in[i + 1] + taps[2] * in[i + 2];
}

template <class T> __global__ void scale(T *x, T by, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        x[i] *= by;
}

template __global__ void scale(float *, float, int);
template __global__ void scale(double *, double, int);
