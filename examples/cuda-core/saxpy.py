"""Launches a template with cuda.core, at once and from a graph, and checks it against NumPy.

kreplay capture -o capture -- python saxpy.py
"""

import numpy as np
from cuda.core import (
    Device,
    LaunchConfig,
    LegacyPinnedMemoryResource,
    Program,
    ProgramOptions,
    launch,
)

SOURCE = """
template <typename T> __global__ void saxpy(T a, const T *x, T *y, size_t count)
{
    size_t i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        y[i] += a * x[i];
}
"""
COUNT = 1000

device = Device()
device.set_current()
stream = device.create_stream()
program = Program(SOURCE, code_type="c++", options=ProgramOptions(arch=f"sm_{device.arch}"))
kernel = program.compile("cubin", name_expressions=["saxpy<float>"]).get_kernel("saxpy<float>")

pinned = LegacyPinnedMemoryResource()
x_buffer, y_buffer = pinned.allocate(4 * COUNT), pinned.allocate(4 * COUNT)
x, y = (np.from_dlpack(buffer).view(np.float32) for buffer in (x_buffer, y_buffer))
x[:] = np.linspace(-1, 1, COUNT)
y[:] = 1
x_on_device = device.allocate(4 * COUNT, stream=stream)
x_on_device.copy_from(x_buffer, stream=stream)

config = LaunchConfig(grid=(COUNT + 127) // 128, block=128)
launch(stream, config, kernel, np.float32(2), x_on_device, y_buffer, np.uint64(COUNT))
stream.sync()
np.testing.assert_allclose(y, 1 + 2 * x, atol=1e-6)

builder = device.create_graph_builder().begin_building()
launch(builder, config, kernel, np.float32(3), x_on_device, y_buffer, np.uint64(COUNT))
graph = builder.end_building().complete()
graph.launch(stream)
stream.sync()
np.testing.assert_allclose(y, 1 + 5 * x, atol=1e-6)
print("saxpy agrees with NumPy")
