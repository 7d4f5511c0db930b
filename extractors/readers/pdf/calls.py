"""Fast calls of PDFium for every letter or object of a page. ctypes' checks of arguments would triple the time."""

import ctypes
from collections import deque
from collections.abc import Iterable
from functools import cache
from itertools import islice
from typing import Any

import numpy as np
import pypdfium2.raw as pdfium
from numpy.typing import NDArray

_BATCH = 1024


def each(function: Any, *arguments: Iterable[Any]) -> list[Any]:
    """What the function returns for each set of arguments, which must be handles or small integers."""
    return list(map(unchecked(function.__name__), *arguments))


def filled(function: Any, count: int, kind: Any, *arguments: Iterable[Any], pointers: int = 4) -> NDArray[Any]:
    """The four 32-bit numbers that each call writes: through four pointers, or through one to all of them."""
    rows = np.zeros((count, 4), kind)
    memory, places = _scratch()
    given = list(map(iter, arguments))
    for first in range(0, count, _BATCH):
        size = min(count - first, _BATCH)
        memory[:size] = 0
        batch = [islice(argument, size) for argument in given]
        calls = map(unchecked(function.__name__), *batch, *places[:pointers])
        deque(calls, maxlen=0)  # the fastest way to run them all
        rows[first : first + size] = memory[:size].view(kind)
    return rows


@cache
def _scratch() -> tuple[NDArray[np.int32], list[list[Any]]]:
    """Rows to write to, and a pointer to each number by column, since making one costs as much as a call."""
    memory = (ctypes.c_int32 * 4 * _BATCH)()
    places = [[ctypes.byref(memory, 16 * row + 4 * column) for row in range(_BATCH)] for column in range(4)]
    return np.ctypeslib.as_array(memory), places


@cache
def unchecked(name: str) -> Any:
    """The PDFium function of this name, without ctypes' checks of its arguments."""
    function = getattr(pdfium, name)
    bare = ctypes.PYFUNCTYPE(function.restype)(ctypes.cast(function, ctypes.c_void_p).value or 0)
    bare.argtypes = None  # type: ignore[assignment]
    return bare
