"""Small captures. Metal kernels are compared as text, so most tests here need no compiler."""

import json

METAL = "kernel void {name}(device float *x) {{ x[0] = {value}; }}\n"
CUDA = 'extern "C" __global__ void {name}(float *x) {{ x[0] = {value}; }}\n'


def records(values, language="metal", origin=None, **header):
    """One schedule of one kernel for each item of {schedule name: the value that it stores}."""
    yield {"type": "capture", "version": 1, **header}
    for index, (name, value) in enumerate(values.items()):
        source = (METAL if language == "metal" else CUDA).format(name=f"k{index}", value=value)
        kernel = {"id": f"k{index}", "name": f"k{index}", "language": language, "source": source}
        yield {"type": "kernel", "arch": "sm_80", "options": [], **kernel}
        launch = {"kernel": f"k{index}", "grid": [1, 1, 1], "block": [1, 1, 1]}
        yield {
            "type": "schedule",
            "name": name,
            "origin": origin or {"file": "tests/test_ops.py", "line": 10 + index},
            "buffers": [{"id": "x", "size": 4, "dtype": "f32", "name": "x", "output": True}],
            "launches": [launch | {"args": [{"buffer": "x"}]}],
        }


def write_capture(path, values, **fields):
    path.write_text("".join(json.dumps(record) + "\n" for record in records(values, **fields)))
    return path
