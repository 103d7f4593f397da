"""PyTorch's own operators, where the OpInfo samples do not reach: training, narrow dtypes, random
numbers and graphs."""

import copy

import pytest
import torch
import torch.nn.functional as F
from torch import nn
from torch.testing import assert_close

MODELS = {
    "convolution": lambda: nn.Sequential(
        nn.Conv1d(6, 6, 3, groups=2), nn.BatchNorm1d(6), nn.ReLU()
    ),
    "transformer": lambda: nn.TransformerEncoderLayer(8, 2, 16, dropout=0, batch_first=True),
    "rms_norm": lambda: nn.RMSNorm(8),
    "lstm": lambda: nn.LSTM(8, 4),
    "gru": lambda: nn.GRU(8, 4),
}


def train(model, x):
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)
    for _ in range(2):
        y = model(x)
        (y[0] if isinstance(y, tuple) else y).sin().mean().backward()
        optimizer.step()
    return model.state_dict()


@pytest.mark.parametrize("name", MODELS)
def test_training_gives_what_the_cpu_does(name):
    torch.manual_seed(0)
    model, x = MODELS[name](), torch.randn(3, 6, 8)
    actual = train(copy.deepcopy(model).cuda(), x.cuda())
    assert all(value.is_cuda for value in actual.values())
    assert_close(actual, train(model, x), check_device=False)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_autocast_goes_forward_and_backward(dtype):
    def gradient(x, weight):
        weight = weight.clone().requires_grad_()
        with torch.autocast("cuda", dtype):
            y = F.linear(x, weight)
            assert y.dtype == (dtype if x.is_cuda else torch.float32)
            (y.softmax(1)[:, 0] + y.log_softmax(1)[:, 1]).sum().backward()
        return weight.grad.cpu()

    torch.manual_seed(0)
    x, weight = torch.randn(4, 8), torch.randn(5, 8) / 4
    assert_close(gradient(x.cuda(), weight.cuda()), gradient(x, weight), atol=0.05, rtol=0.05)


def test_a_dtype_that_only_cuda_has_is_computed_in_a_wider_one():
    x = torch.arange(16.0).reshape(1, 1, 2, 2, 4)
    assert_close(F.avg_pool3d(x.cuda().half(), 2).cpu(), F.avg_pool3d(x, 2).half())
    assert torch.fft.rfft(x.cuda().half()).dtype == torch.complex32
    a = torch.full((1, 3), 300.0, device="cuda", dtype=torch.half)
    assert torch.mm(a, a.T, out_dtype=torch.float32).item() == 270000


def test_attention_runs_whichever_backend_is_asked_for():
    q = torch.randn(1, 2, 5, 8)
    with nn.attention.sdpa_kernel(nn.attention.SDPBackend.FLASH_ATTENTION):
        actual = F.scaled_dot_product_attention(*[q.cuda()] * 3, is_causal=True)
    assert_close(actual.cpu(), F.scaled_dot_product_attention(q, q, q, is_causal=True))


@pytest.mark.filterwarnings("ignore:An output with one or more elements was resized")
@pytest.mark.parametrize("size", [0, 2, 6, 9])
def test_an_out_argument_is_resized(size):
    out = torch.empty(size, device="cuda")
    assert torch.add(torch.arange(6.0, device="cuda"), 1, out=out) is out
    assert out.tolist() == [1, 2, 3, 4, 5, 6]


def test_views_and_the_default_device_work():
    with torch.device("cuda"):
        x = torch.zeros(2, 3)
        x.T[1:] += torch.tensor([1.0, 2.0])
    assert x.is_cuda and x.tolist() == [[0, 1, 1], [0, 2, 2]]


def test_random_numbers_follow_the_cuda_generator_alone():
    def draw(**given):
        return torch.randn(1000, device="cuda", **given)

    torch.manual_seed(1)
    on_cpu = torch.get_rng_state()
    first, state, second = draw(), torch.cuda.get_rng_state(), draw()
    assert not first.equal(second) and abs(first.std() - 1) < 0.1
    assert torch.get_rng_state().equal(on_cpu)
    torch.cuda.set_rng_state(state)
    assert draw().equal(second)
    assert draw(generator=torch.Generator("cuda").manual_seed(1)).equal(first)
    masks = [F.dropout(first) for _ in range(2)]
    assert not masks[0].equal(masks[1])


def test_a_built_in_operator_in_a_graph_is_refused():
    x = torch.ones(4, device="cuda")
    with (
        pytest.raises(RuntimeError, match="aten::mul.* cannot be captured into a CUDA graph"),
        torch.cuda.graph(torch.cuda.CUDAGraph()),
    ):
        x * 2
    assert (x * 2).tolist() == [2] * 4


def test_an_operator_without_a_cpu_kernel_is_named():
    x = torch.ones(1, 1, 2, 2, device="cuda")
    with pytest.raises(NotImplementedError, match="aten::cudnn_grid_sampler has no CPU kernel"):
        torch.cudnn_grid_sampler(x, x)
