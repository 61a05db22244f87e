"""How the placer's and the router's loops are compiled.

Numba caches a kernel together with its helpers, but watches only the kernel's own file: after
editing a helper in another file, touch the kernel's.
"""

from numba import njit

kernel = njit(cache=True, error_model="numpy")
# Helpers are called by compiled code alone. Leaving out their wrappers halves the compile time.
_HELPER = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
helper = njit(**_HELPER)
# These allocate nothing, so they need not count references to arrays, which is slow.
tight = njit(_nrt=False, **_HELPER)
inlined = njit(_nrt=False, forceinline=True, **_HELPER)
