"""A compiled function large enough for Inductor to try more than one configuration."""

import torch


def test_inductor():
    torch.manual_seed(0)
    x = torch.randn(64, 1024, device="cuda")
    torch.testing.assert_close(torch.compile(lambda x: x.relu() * 2 + 1)(x), x.relu() * 2 + 1)
