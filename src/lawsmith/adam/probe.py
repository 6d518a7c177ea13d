"""Whether torch can compute on a GPU."""

import torch


def gpu_fault(device: torch.device | str) -> str | None:
    """Why the GPU cannot be used, or None if it can.

    `is_available()` is true on a card that the build has no kernels for, so this runs some.
    """
    try:
        if (torch.device(device).index or 0) >= torch.cuda.device_count():
            return "torch finds no such GPU"
        ones = torch.ones(2, 2, device=device)
        (ones @ ones).exp().sum().item()  # A kernel's error shows only once its result is read.
    # torch starts CUDA on first use, and then raises these two as well. Neither is a RuntimeError.
    except (RuntimeError, AssertionError, torch.cuda.DeferredCudaCallError) as error:
        return str(error).strip().partition("\n")[0].rstrip(".")
    return None
