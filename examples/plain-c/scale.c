/* Compiles a kernel with NVRTC, launches it through the Driver API, and checks the result.
 *
 *     cc scale.c -o scale -I$CUDA/include -L$CUDA/lib64 -L$CUDA/lib64/stubs -lnvrtc -lcuda
 *     kreplay capture -o capture -- ./scale
 */
#include <cuda.h>
#include <nvrtc.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(call)                                                                                \
	do {                                                                                       \
		if (call) {                                                                        \
			fprintf(stderr, "failed: %s\n", #call);                                    \
			exit(1);                                                                   \
		}                                                                                  \
	} while (0)

enum { COUNT = 256 };

static const char source[] =
	"extern \"C\" __global__ void scale(float *y, const float *x, float a)\n"
	"{\n"
	"    int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
	"    y[i] = a * x[i];\n"
	"}\n";

static CUfunction compile(void)
{
	const char *options[] = { "-arch=compute_80" };
	nvrtcProgram program;
	CUfunction function;
	CUmodule module;
	size_t size;

	CHECK(nvrtcCreateProgram(&program, source, "scale.cu", 0, NULL, NULL));
	CHECK(nvrtcCompileProgram(program, 1, options));
	CHECK(nvrtcGetPTXSize(program, &size));
	char *ptx = malloc(size);

	CHECK(nvrtcGetPTX(program, ptx));
	CHECK(cuModuleLoadData(&module, ptx));
	CHECK(cuModuleGetFunction(&function, module, "scale"));
	free(ptx);
	return function;
}

int main(void)
{
	float values[COUNT], factor = 3;
	CUdeviceptr x, y;
	CUcontext context;

	/* Optional: names the schedule, and says where its annotations go. */
	setenv("KREPLAY_SCHEDULE", "scale.c:48::scale by three", 1);
	CHECK(cuInit(0));
	CHECK(cuDevicePrimaryCtxRetain(&context, 0));
	CHECK(cuCtxSetCurrent(context));
	for (int i = 0; i < COUNT; i++)
		values[i] = (float)i;
	CHECK(cuMemAlloc(&x, sizeof values));
	CHECK(cuMemAlloc(&y, sizeof values));
	CHECK(cuMemcpyHtoD(x, values, sizeof values));

	void *arguments[] = { &y, &x, &factor };

	CHECK(cuLaunchKernel(compile(), COUNT / 64, 1, 1, 64, 1, 1, 0, NULL, arguments, NULL));
	CHECK(cuMemcpyDtoH(values, y, sizeof values));
	for (int i = 0; i < COUNT; i++)
		CHECK(values[i] != 3 * (float)i);
	puts("scale is right");
	return 0;
}
