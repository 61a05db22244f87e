"""How the placer's and the router's loops are compiled."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numba import types

from modpla.chip.compiled import compiled

kernel = compiled(error_model="numpy")


def helper(function: Callable[..., Any], **options: Any) -> Any:
    """For compiled callers alone. Leaving out its wrapper halves the time to compile it."""
    dispatcher = kernel(function, cache=False, no_cpython_wrapper=True, **options)
    template = dispatcher.get_call_template

    def with_wide_integers(arguments: tuple, keywords: dict) -> Any:
        """Numba would compile it anew for each width, and for each constant."""
        wide = (types.int64 if isinstance(each, types.Integer) else each for each in arguments)
        return template(tuple(wide), keywords)

    dispatcher.get_call_template = with_wide_integers
    return dispatcher


# These allocate nothing, so they need not count references to arrays, which is slow.
tight = partial(helper, _nrt=False)
inlined = partial(helper, _nrt=False, forceinline=True)

# Numba's int() keeps a field's width and sign.
widen: Callable[[Any], int] = np.int64  # type: ignore[assignment]
