"""CuPy's arrays and functions, on NumPy. Like CuPy's, they refuse to mix with host arrays."""

import operator
import threading
import types
from collections import Counter

import numpy as np

# What NumPy has and CuPy 14 lacks.
_ABSENT = {
    "block", "errstate", "geomspace", "insert", "matvec", "nanpercentile", "nanquantile", "spacing", "unstack",
    "vecdot", "vecmat", "linalg.matrix_norm", "linalg.multi_dot", "linalg.outer", "linalg.svdvals", "linalg.vecdot",
    "linalg.vector_norm", "ctypes", "resize", "setflags",
    # CuPy has these, but its generators give other numbers than NumPy's, and a seed must mean the same everywhere.
    "random",
}  # fmt: skip
_ABSENT_KEYWORDS = {"initial", "where", "stable", "mode", "like"}
_FROM_HOST = {"array", "asarray"}
# These make an array from nothing. Any other function needs a GPU array to work on.
_CREATING = {"arange", "empty", "eye", "full", "identity", "linspace", "ones", "tri", "triu_indices", "zeros"}
_BINARY = ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "matmul", "and", "or", "xor", "lshift", "rshift"]
_COMPARISONS = ["lt", "le", "eq", "ne", "gt", "ge"]

# The size of their result depends on the data, so the host waits for the card.
_WAITING = {"flatnonzero", "nonzero", "unique", "bincount", "repeat", "argwhere", "compress"}
# Thrust and cuSOLVER wait before they return.
_WAITING |= {"sort", "argsort", "argpartition", "eigh", "qr", "svd"}

#: The bytes "sent" to the card and "fetched" from it, and the "waits" for it.
traffic = Counter()


class _Cards:
    """Two GPUs. As in CUDA, a thread is on GPU 0 until it selects one, and selecting or using one opens its context."""

    def __init__(self):
        self.reset()

    def reset(self):
        self._thread, self.opened, self.pooled = threading.local(), set(), set()

    @property
    def selected(self):
        """The thread's GPU, or None if it has no context yet."""
        return getattr(self._thread, "number", None)

    def select(self, number):
        self._thread.number = number
        self.opened.add(number)

    def use(self):
        self.select(self.selected or 0)
        return self.selected


cards = _Cards()


class ndarray:
    """`host` is the NumPy array behind it, which only the stand-in may touch."""

    __module__ = "cupy"
    __array_priority__ = 100
    __hash__ = None

    def __init__(self, host):
        self.host, self.device = host, types.SimpleNamespace(id=cards.use())
        cards.pooled.add(self.device.id)

    def __getattr__(self, name):
        if name.startswith("_") or name in _ABSENT:
            raise AttributeError(f"cupy.ndarray has no {name}")
        value = getattr(self.host, name)
        return _on_device(value, name) if callable(value) else _wrapped(value)

    def __array__(self, *arguments, **options):
        raise TypeError("Implicit conversion to a NumPy array is not allowed. Use .get().")

    def __array_ufunc__(self, ufunc, method, *arguments, **options):
        return _on_device(getattr(ufunc, method), ufunc.__name__)(*arguments, **options)

    def __getitem__(self, index):
        return _wrapped(self.host[_index(index)])

    def __setitem__(self, index, value):
        self.host[_index(index)] = _unwrapped(value)

    def __iter__(self):
        return (self[number] for number in range(len(self)))

    def __len__(self):
        return len(self.host)

    def __bool__(self):
        return bool(self.get())

    def __int__(self):
        return int(self.get())

    def __float__(self):
        return float(self.get())

    def __format__(self, specification):
        return format(self.host, specification)

    def __repr__(self):
        return f"cupy.{self.host!r}"

    def get(self):
        cards.use()  # CuPy selects the array's GPU, and then the thread's own again.
        traffic.update(fetched=self.host.nbytes, waits=1)
        return self.host.copy(order="C")

    def set(self, array, stream=None):
        if not isinstance(array, np.ndarray) or (array.dtype, array.shape) != (self.dtype, self.shape):
            raise TypeError("set() needs a NumPy array of the same type and shape")
        traffic["sent"] += array.nbytes
        self.host[...] = array

    def item(self):
        return self.get().item()

    def tolist(self):
        return self.get().tolist()


def _wrapped(value):
    """A reduction or an element is a GPU array too, with no dimensions."""
    if isinstance(value, np.ndarray | np.generic):
        return ndarray(np.asarray(value))
    if isinstance(value, tuple | list):
        return (list if isinstance(value, list) else tuple)(map(_wrapped, value))
    return value


def _unwrapped(value, host_allowed=False):
    if isinstance(value, ndarray):
        if value.device.id != cards.use():
            raise ValueError(f"an array of GPU {value.device.id} was used on GPU {cards.selected}")
        return value.host
    if isinstance(value, tuple | list):
        return type(value)(_unwrapped(item, host_allowed) for item in value)
    if isinstance(value, np.ndarray) and value.ndim and not host_allowed:
        raise TypeError("Unsupported type <class 'numpy.ndarray'>: a host array was mixed with GPU arrays")
    if isinstance(value, np.ndarray):
        traffic["sent"] += value.nbytes
    return value


def _index(index):
    """CuPy uploads a host index by itself. It takes a boolean mask only as the one array of an index."""
    index = _unwrapped(index, host_allowed=True)
    arrays = [part for part in (index if isinstance(index, tuple) else [index]) if isinstance(part, np.ndarray)]
    if len(arrays) > 1 and any(array.dtype == bool for array in arrays):
        raise ValueError("currently, CuPy only supports slices that consist of one boolean array")
    traffic["waits"] += any(array.dtype == bool for array in arrays)
    return index


def _holds_array(value):
    return isinstance(value, ndarray) or (isinstance(value, tuple | list) and all(map(_holds_array, value)))


def _on_device(function, name, needs_array=False):
    def call(*arguments, **options):
        if _ABSENT_KEYWORDS & options.keys() and name not in ("pad", "qr"):
            raise TypeError(f"CuPy's {name} takes none of {_ABSENT_KEYWORDS & options.keys()}")
        if needs_array and not any(map(_holds_array, arguments)):
            raise TypeError(f"CuPy's {name} needs a GPU array")
        traffic["waits"] += name in _WAITING
        given = _unwrapped(arguments, name in _FROM_HOST)
        with np.errstate(all="ignore"):
            result = function(*given, **{key: _unwrapped(value) for key, value in options.items()})
        if name in ("empty", "empty_like"):
            result[...] = np.frombuffer(b"\xfb" * result.itemsize, result.dtype)[0]  # Never zero by luck.
        if name in _FROM_HOST and not isinstance(arguments[0], ndarray):
            result = result.copy(order="K")
        return _wrapped(result)

    if isinstance(function, np.ufunc):
        call.at, call.reduceat = _on_device(function.at, "at"), _on_device(function.reduceat, "reduceat")
    return call


def _add_operators():
    for name in [*_BINARY, *_COMPARISONS, "neg", "abs", "invert"]:
        setattr(ndarray, f"__{name}__", _on_device(getattr(operator, f"__{name}__"), name))
    for name in _BINARY:
        function = getattr(operator, f"__{name}__")
        setattr(ndarray, f"__r{name}__", _on_device(lambda right, left, function=function: function(left, right), name))
        setattr(ndarray, f"__i{name}__", _on_device(getattr(operator, f"__i{name}__"), name))


_add_operators()


def module(source=np, prefix=""):
    """A module with `source`'s functions on GPU arrays, and its types and constants as they are."""

    def find(name):
        if name.startswith("_") or prefix + name in _ABSENT:
            raise AttributeError(f"cupy has no {prefix}{name}")
        value = ndarray if name == "ndarray" else getattr(source, name)
        if isinstance(value, types.ModuleType):
            return module(value, f"{prefix}{name}.")
        if isinstance(value, type) or not callable(value):
            return value
        return _on_device(value, name, needs_array=name not in _CREATING | _FROM_HOST)

    stand_in = types.ModuleType(f"cupy.{prefix}".rstrip("."))
    stand_in.__getattr__ = find
    return stand_in
