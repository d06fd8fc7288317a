import pytest
import torch
from torch.nn import functional as F

from semnmt_core.corpus.subwords import PAD
from semnmt_core.training.loss import negative_log_likelihood, smoothed_loss

VOCABULARY = 20_000


@pytest.fixture
def case():
    """Three chunks of rows, with padding."""
    torch.manual_seed(0)
    target = torch.randint(1, VOCABULARY, (15, 10))
    target[::2, 7:] = PAD
    return torch.randn(15, 10, 8, requires_grad=True), torch.randn(VOCABULARY, 8, requires_grad=True), target


def reference(outputs, weight, target, smoothing):
    logits = outputs.flatten(0, 1) @ weight.T
    return F.cross_entropy(logits, target.flatten(), ignore_index=PAD, reduction="sum", label_smoothing=smoothing)


@pytest.mark.parametrize("smoothing", [0, 0.2])
def test_loss_and_gradients_equal_torchs(case, smoothing):
    ours, theirs = smoothed_loss(*case, smoothing), reference(*case, smoothing)
    torch.testing.assert_close(ours, theirs)
    gradients = [torch.autograd.grad(loss / 3, case[:2]) for loss in (ours, theirs)]
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


def test_likelihood_equals_torchs(case):
    torch.testing.assert_close(negative_log_likelihood(*case), reference(*case, 0))


def test_the_logits_matrix_never_exists_whole(case):
    with torch.profiler.profile(profile_memory=True) as profile:
        smoothed_loss(*case, 0.1).backward()
    largest = max(event.self_cpu_memory_usage for event in profile.events())
    assert 0 < largest < 0.5 * case[2].numel() * VOCABULARY * 4
