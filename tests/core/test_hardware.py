import torch

from semnmt_core.hardware import Hardware, plain_product


def test_fast_float32_is_exact_and_leaves_no_setting_behind():
    torch.manual_seed(0)
    left, right = torch.randn(256, 128), torch.randn(128, 512)
    before = torch.backends.mkldnn.matmul.fp32_precision
    with Hardware.choose("float32", "cpu").fast():
        torch.testing.assert_close((left @ right).double(), left.double() @ right.double(), atol=1e-4, rtol=0)
    assert torch.backends.mkldnn.matmul.fp32_precision == before


def test_a_plain_product_is_float32_under_autocast():
    ones = torch.ones(4, 4)
    with Hardware.choose("bfloat16", "cpu").autocast():
        assert (plain_product(ones, ones).dtype, (ones @ ones).dtype) == (torch.float32, torch.bfloat16)
