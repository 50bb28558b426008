"""A CUDA device for machines that have none.

Tensors stay in host memory. Their storages are marked as the device's, and an operation that CUDA would
refuse raises CUDA's error. It says nothing of speed, memory, CUDA's own kernels or other processes.
"""

import contextlib
from unittest import mock

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

CUDA, CPU = torch.device("cuda", 0), torch.device("cpu")

# These take tensors of any devices, and the result is where the first one is.
_ANY_DEVICES = {"copy_", "expand_as", "view_as", "reshape_as", "new_tensor", "__set__", "is_set_to"}
_ANY_DEVICES |= {"_has_compatible_shallow_copy_type", "__deepcopy__"}
# Elementwise operations take a CPU scalar beside CUDA tensors. These do not.
_NO_CPU_SCALARS = {"stack", "cat", "index_select", "gather", "embedding"}


def on_cuda(tensor):
    with torch._C.DisableTorchFunction():
        return hasattr(tensor.untyped_storage(), "on_fake_cuda")


def _tensors(value):
    if isinstance(value, Tensor):
        return [value]
    if isinstance(value, list | tuple):
        return [one for item in value if isinstance(item, Tensor | list | tuple) for one in _tensors(item)]
    return []


def _marked(result):
    for tensor in _tensors(result):
        tensor.untyped_storage().on_fake_cuda = True
    return result


def _mixed(name):
    return RuntimeError(f"{name}: Expected all tensors to be on the same device, but found cuda:0 and cpu!")


class _Generator(torch.Generator):
    def __new__(cls, device="cpu"):
        generator = super().__new__(cls)
        generator.on_fake_cuda = torch.device(device).type == "cuda"
        return generator


class _FakeCuda(TorchFunctionMode):
    def __torch_function__(self, func, types, args=(), kwargs=None):
        name, kwargs = func.__name__, kwargs or {}
        if name == "__get__":
            return _attribute(func, *args)
        if name == "_parse_to":
            return func(*args, **kwargs)
        if name in ("to", "cuda", "cpu", "type_as") and isinstance(args[0], Tensor):
            return _moved(name, *args, **kwargs)
        inputs = _tensors([*args, *kwargs.values()])
        if kwargs.get("device") is not None:
            is_cuda = torch.device(kwargs["device"]).type == "cuda"
            kwargs = kwargs | {"device": CPU} if is_cuda else kwargs
            if name == "as_tensor" and inputs and on_cuda(inputs[0]) != is_cuda:
                func = torch.tensor  # A copy.
        elif name in ("tensor", "as_tensor"):
            is_cuda = isinstance(args[0], Tensor) and on_cuda(args[0])
        else:
            is_cuda = _checked(name, args, kwargs, inputs)
        generator = kwargs.get("generator")
        if generator is not None and getattr(generator, "on_fake_cuda", False) != is_cuda:
            raise RuntimeError(f"Expected a '{'cuda' if is_cuda else 'cpu'}' device type for generator")
        result = func(*args, **kwargs)
        return _marked(result) if is_cuda else result


def _attribute(getter, tensor):
    faked = {"device": CUDA, "is_cuda": True, "is_cpu": False}
    value = getter(tensor)
    # Gradients are made where no mode sees it, so they are marked when read.
    return faked.get(getter.__self__.__name__, _marked(value)) if on_cuda(tensor) else value


def _moved(name, tensor, *args, copy=False, **kwargs):
    if name in ("cuda", "cpu"):
        is_cuda, dtype = name == "cuda", None
    elif args and isinstance(args[0], Tensor):
        is_cuda, dtype = on_cuda(args[0]), args[0].dtype
    else:
        device, dtype, *_ = torch._C._nn._parse_to(*args, **kwargs)
        if device is not None and device.type == "meta":
            return tensor.to(*args, **kwargs)
        is_cuda = on_cuda(tensor) if device is None else device.type == "cuda"
    result = tensor.to(dtype or tensor.dtype, copy=copy or is_cuda != on_cuda(tensor))
    return _marked(result) if is_cuda else result


def _checked(name, args, kwargs, inputs):
    """Whether the result is on the device. Raises where CUDA would."""
    on_host = [tensor for tensor in inputs if not on_cuda(tensor)]
    if len(on_host) == len(inputs):
        return False
    if name in ("numpy", "__array__"):
        if kwargs.get("force"):
            return False
        raise TypeError("can't convert cuda:0 device type tensor to numpy. Use Tensor.cpu() first.")
    if name in ("__getitem__", "__setitem__"):
        _check_indexing(*args)
        return on_cuda(args[0])
    if name in _ANY_DEVICES:
        return on_cuda(inputs[0])
    in_place = name.endswith("_") and not name.endswith("__")
    if any(one.dim() or name in _NO_CPU_SCALARS or (in_place and one is args[0]) for one in on_host):
        raise _mixed(name)
    return True


def _check_indexing(tensor, index, value=None):
    """Indices may be on the CPU. Assigning to a slice copies between devices, and to indices does not."""
    indices = [one for one in _tensors(index) if one.dim()]
    if not on_cuda(tensor) and any(map(on_cuda, indices)):
        raise RuntimeError("indices should be either on cpu or on the same device as the indexed tensor")
    parts = index if isinstance(index, tuple) else (index,)
    is_advanced = indices or any(isinstance(part, list | range) for part in parts)
    if is_advanced and isinstance(value, Tensor) and value.dim() and on_cuda(value) != on_cuda(tensor):
        raise _mixed("index_put_")


class _Autocast(torch.autocast):
    """The CPU's stands in for CUDA's, so that tensors do come out in bf16."""

    def __init__(self, device_type, *args, **kwargs):
        super().__init__("cpu", *args, **kwargs)


@contextlib.contextmanager
def fake_cuda():
    """Within it, in this thread, torch has one GPU, which computes in bf16."""
    with (
        mock.patch.multiple(
            torch.cuda,
            is_available=lambda: True,
            is_bf16_supported=lambda **_: True,
            is_current_stream_capturing=lambda: False,
        ),
        mock.patch.multiple(torch, Generator=_Generator, autocast=_Autocast),
        _FakeCuda(),
    ):
        yield
