"""How the placer's and the router's loops are compiled.

Numba caches a kernel together with its helpers, but watches only the kernel's own file: after
editing a helper in another file, touch the kernel's.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from modpla.chip.compiled import compiled

kernel = compiled(error_model="numpy")
# Helpers are called by compiled code alone. Leaving out their wrappers halves the compile time.
_helper = partial(kernel, cache=False, no_cpython_wrapper=True, no_cfunc_wrapper=True)
helper = _helper()
# These allocate nothing, so they need not count references to arrays, which is slow.
tight = _helper(_nrt=False)
inlined = _helper(_nrt=False, forceinline=True)

# Numba's int() keeps a field's width and sign, and compiles a function anew for each width.
widen: Callable[[Any], int] = np.int64  # type: ignore[assignment]
