"""The device and number type to compute with, and the process settings that make a CPU fast."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

import torch


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    dtype: torch.dtype

    @classmethod
    def choose(cls, precision: str = "auto", device: str | torch.device | None = None) -> Self:
        """CUDA if torch finds it and no `device` is named; bfloat16 if the device has instructions for it."""
        device = torch.device(device or ("cuda" if torch.cuda.is_available() else "cpu"))
        if precision == "auto":
            precision = "bfloat16" if _has_bfloat16(device) else "float32"
        return cls(device, getattr(torch, precision))

    def seed(self, seed: int) -> None:
        """Seed the generators in use. `torch.manual_seed` also visits every other kind of device, which is slow."""
        torch.default_generator.manual_seed(seed)
        if self.device.type == "cuda":
            torch.cuda.manual_seed(seed)

    @contextmanager
    def fast(self) -> Iterator[None]:
        """Reuse freed memory, choose the faster float32 products, and round slow denormal numbers to zero."""
        _keep_freed_memory()
        torch.set_flush_denormal(True)
        onednn = self.device.type == "cpu" and self.dtype == torch.float32 and _onednn_keeps_float32()
        try:
            with _float32_products("bf16") if onednn else nullcontext():
                yield
        finally:
            torch.set_flush_denormal(False)

    def autocast(self) -> AbstractContextManager[object]:
        return torch.autocast(self.device.type, self.dtype) if self.dtype == torch.bfloat16 else nullcontext()


def autocast_now(x: torch.Tensor) -> torch.Tensor:
    """`x` in the type that autocast would give it for a product, so that it is converted only once."""
    return x.to(torch.get_autocast_dtype(x.device.type)) if _is_autocast(x.device) else x


def _is_autocast(device: torch.device) -> bool:
    return device.type != "meta" and torch.is_autocast_enabled(device.type)


def no_autocast(device: torch.device) -> AbstractContextManager[object]:
    """Within this, tensors are multiplied in the type that they have."""
    return torch.autocast(device.type, enabled=False) if _is_autocast(device) else nullcontext()


@cache
def _has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def recurrent_precision(rnn: torch.nn.RNNBase, device: torch.device) -> AbstractContextManager[object]:
    """Autocast only where it has a fused bfloat16 kernel: for an LSTM, on a CPU with the instructions."""
    fused = isinstance(rnn, torch.nn.LSTM) and device.type == "cpu" and _has_bfloat16(device)
    return nullcontext() if fused else no_autocast(device)


def plain_product(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    """A CPU's product in float32 and by MKL, for shapes that seldom repeat: oneDNN compiles a kernel for each."""
    # Decoding does this thousands of times a second, and `torch.autocast` takes longer than a small product.
    autocast = torch.is_autocast_enabled("cpu")
    torch.set_autocast_enabled("cpu", False)
    try:
        with _float32_products("ieee"):
            return a.float() @ b.float()
    finally:
        torch.set_autocast_enabled("cpu", autocast)


@contextmanager
def _float32_products(precision: str) -> Iterator[None]:
    """Allowing rounding to `bf16` is torch's one switch that sends a CPU's float32 products to oneDNN, not to MKL."""
    products: Any = torch.backends.mkldnn.matmul  # type: ignore[attr-defined]
    earlier, products.fp32_precision = products.fp32_precision, precision
    try:
        yield
    finally:
        products.fp32_precision = earlier


@cache
def _onednn_keeps_float32() -> bool:
    """Only Intel's AMX units then round. On AMD's AVX-512, oneDNN is exact, and far faster than MKL."""
    if not _has_bfloat16(torch.device("cpu")) or torch.cpu.get_capabilities().get("amx_bf16"):
        return False
    fine = torch.full((256, 256), 1 + 2**-20)
    with no_autocast(fine.device), _float32_products("bf16"):
        return torch.equal(fine @ torch.eye(256), fine)


@cache
def _keep_freed_memory() -> None:
    """By default glibc maps each large tensor afresh, and a fifth of a step goes on page faults."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        libc = ctypes.CDLL(None)
        libc.mallopt(mmap_threshold, 32 << 20)
        libc.mallopt(trim_threshold, 1 << 30)
