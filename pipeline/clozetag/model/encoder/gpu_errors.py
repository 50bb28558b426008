"""Errors that come from the GPU, and say nothing of the model's files or of a text."""

import contextlib
import re

import torch

# cuBLAS, cuDNN and the driver's start raise a plain RuntimeError, which only its message tells apart.
# It must begin so: another error may quote a text that names NVIDIA.
_MESSAGE = re.compile(
    r"CUDA (error|driver|unknown error)|cuDNN (Frontend )?error|NVML_SUCCESS|No CUDA GPUs"
    r"|(The|Found no) NVIDIA driver|Cannot re-initialize CUDA|Unexpected error from cuda"
)


def is_gpu_error(error: Exception) -> bool:
    if isinstance(error, torch.OutOfMemoryError | torch.AcceleratorError | torch.cuda.DeferredCudaCallError):
        return True
    return isinstance(error, RuntimeError) and bool(_MESSAGE.match(str(error)))


def release_memory() -> None:
    """Hands torch's cached blocks back, for the other processes on the GPU."""
    with contextlib.suppress(RuntimeError):  # After some errors, every call to CUDA fails.
        torch.cuda.empty_cache()
