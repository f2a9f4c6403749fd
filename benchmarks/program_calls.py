"""Calls the libraries that programs.py builds. It needs NumPy, and for the GPU's a GPU."""

import ctypes
import math
from pathlib import Path
from typing import Any

import numpy

from programs import RUNTIME, Type

Array = Any

DTYPES = {
    "i1": "bool",
    "i8": "int8",
    "i16": "int16",
    "i32": "int32",
    "i64": "int64",
    "index": "int64",
    "f16": "float16",
    "bf16": "uint16",
    "f32": "float32",
    "f64": "float64",
    "complex<f32>": "complex64",
    "complex<f64>": "complex128",
}
# Managed memory moves a page at a time, so larger arguments are copied to the device's own.
MAX_MANAGED_BYTES = 1 << 30


def draw(element: str, shape: list[int], random: Any, positive: bool = False) -> Array:
    """Floats in [-1, 1] or [0.5, 1], or integers that are small and not 0."""
    # A period that is prime matches no stride, and is much faster to make than the whole.
    count = min(math.prod(shape), 1_000_003)
    if element == "i1":
        values = random.integers(0, 2, count)
    elif element.startswith("i"):
        values = random.integers(1, 4 if element == "index" else 32, count)
    else:
        values = random.uniform(0.5 if positive else -1, 1, count)
    if element.startswith("complex"):
        values = values + 1j * random.uniform(-1, 1, count)
    if element == "bf16":
        values = values.astype("float32").view("uint32") >> 16
    return numpy.resize(values.astype(DTYPES[element]), shape)


def compute_error(element: str, actual: Array, expected: Array) -> float:
    """The largest |x - r| / (|r| + rms); infinite for a NaN, or for integers that differ."""
    if element.startswith("i") or actual.shape != expected.shape or not actual.size:
        return 0 if numpy.array_equal(actual, expected) else math.inf
    if element == "bf16":
        actual, expected = ((x.astype("uint32") << 16).view("float32") for x in (actual, expected))
    differs = actual != expected
    if not differs.any():
        return 0
    wide = numpy.result_type(actual, "float64")
    rms = numpy.sqrt(numpy.mean(numpy.abs(expected[numpy.isfinite(expected)].astype(wide)) ** 2))
    actual, expected = actual[differs].astype(wide), expected[differs].astype(wide)
    errors = numpy.abs(actual - expected) / (numpy.abs(expected) + rms)
    return float(numpy.nan_to_num(errors, nan=math.inf, posinf=math.inf).max())


def view(address: int, dtype: Any, shape: list[int]) -> Array:
    size = math.prod(shape) * numpy.dtype(dtype).itemsize
    data = (ctypes.c_char * size).from_address(address) if size else b""
    return numpy.frombuffer(data, dtype).reshape(shape)


class Call:
    """A function and its arguments. The GPU gets a copy of them; the CPU works in place."""

    def __init__(
        self,
        library: Path,
        function: str,
        arguments: list[tuple[Type, Array]],
        results: list[Type],
    ) -> None:
        self.entry = ctypes.CDLL(str(library.resolve()))[f"_mlir_ciface_{function}"]
        self.runtime = ctypes.CDLL(str(library.resolve().with_name(RUNTIME)))
        self.runtime.mgpuMemAlloc.restype = self.runtime.mgpuStreamCreate.restype = ctypes.c_void_p
        self.on_gpu = library.name.endswith(".gpu.so")
        self.results = results
        # For each argument that is a buffer: its contents, and its address on the device if any.
        self.buffers: dict[int, tuple[Array, int | None]] = {}
        self.parameters = [self.pass_argument(i, *pair) for i, pair in enumerate(arguments)]
        # The descriptors of all results lie one after another.
        words = sum(3 + 2 * len(result.shape or []) for result in results)
        self.returned = (ctypes.c_int64 * words)()
        if results:
            self.parameters.insert(0, self.returned)

    def copy(self, target: int, source: int, size: int) -> None:
        stream = ctypes.c_void_p(self.runtime.mgpuStreamCreate())
        self.runtime.mgpuMemcpy(*map(ctypes.c_void_p, (target, source, size)), stream)
        self.runtime.mgpuStreamSynchronize(stream)
        self.runtime.mgpuStreamDestroy(stream)

    def pass_argument(self, position: int, kind: Type, value: Array) -> Any:
        if kind.shape is None:
            return numpy.ctypeslib.as_ctypes_type(DTYPES[kind.element])(value)
        if not self.on_gpu:
            address = value.ctypes.data
            self.buffers[position] = value, None
        else:
            managed = value.nbytes <= MAX_MANAGED_BYTES
            address = self.runtime.mgpuMemAlloc(ctypes.c_uint64(value.nbytes), None, managed) or 0
            if managed:
                own = view(address, value.dtype, value.shape)
                own[...] = value
                self.buffers[position] = own, None
            else:
                self.copy(address, value.ctypes.data, value.nbytes)
                self.buffers[position] = value, address
        sizes = value.shape[: len(kind.shape)]
        strides = [math.prod(sizes[dim + 1 :]) for dim in range(len(sizes))]
        fields = [address, address, 0, *sizes, *strides]
        return (ctypes.c_int64 * len(fields))(*fields)

    def run(self) -> None:
        self.entry(*self.parameters)

    def read_argument(self, position: int) -> Array:
        array, address = self.buffers[position]
        if address is not None:
            array = numpy.empty_like(array)
            self.copy(array.ctypes.data, address, array.nbytes)
        return array

    def get_descriptors(self) -> list[list[int]]:
        descriptors, rest = [], list(self.returned)
        for result in self.results:
            length = 3 + 2 * len(result.shape or [])
            descriptors.append(rest[:length])
            rest = rest[length:]
        return descriptors

    def read_results(self) -> list[Array]:
        """Views of the results, which are dense."""
        arrays = []
        for kind, (_, address, offset, *layout) in zip(
            self.results, self.get_descriptors(), strict=True
        ):
            dtype = numpy.dtype(DTYPES[kind.element])
            shape = layout[: len(layout) // 2] + ([kind.lanes] if kind.lanes else [])
            arrays.append(view(address + offset * dtype.itemsize * (kind.lanes or 1), dtype, shape))
        return arrays

    def free_results(self) -> None:
        """For a function on tensors that ran on the GPU."""
        for descriptor in self.get_descriptors():
            self.runtime.mgpuMemFree(ctypes.c_void_p(descriptor[0]), None)
