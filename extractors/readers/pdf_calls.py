"""PDFium asked about every letter or object of a page. ctypes' checks of arguments would triple the time."""

import ctypes
from collections import deque
from collections.abc import Iterable
from functools import cache
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray


def each(function: Any, *arguments: Iterable[Any]) -> list[Any]:
    """What the function returns for each set of arguments, which must be handles or small integers."""
    return list(map(_unchecked(function.__name__), *arguments))


def filled(function: Any, count: int, kind: Any, *arguments: Iterable[Any], pointers: int = 4) -> NDArray[Any]:
    """The four 32-bit numbers that each call writes: through four pointers, or through one to all of them."""
    memory = ctypes.create_string_buffer(16 * count)
    places = [map(ctypes.byref, repeat(memory), range(4 * at, 16 * count, 16)) for at in range(pointers)]
    deque(map(_unchecked(function.__name__), *arguments, *places), maxlen=0)
    return np.frombuffer(memory, kind).reshape(count, 4)


@cache
def _unchecked(name: str) -> Any:
    import pypdfium2.raw as pdfium

    function = getattr(pdfium, name)
    bare = ctypes.PYFUNCTYPE(function.restype)(ctypes.cast(function, ctypes.c_void_p).value or 0)
    bare.argtypes = None  # type: ignore[assignment]
    return bare
