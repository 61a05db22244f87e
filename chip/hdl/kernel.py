"""MyHDL's signals and simulator, kept from leaking state from one use to the next."""

import inspect
import linecache
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from textwrap import dedent
from traceback import walk_stack
from types import FunctionType, SimpleNamespace
from typing import Any

from myhdl import (
    ConcatSignal,
    Constant,
    Signal,
    Simulation,
    _block,
    _extractHierarchy,
    _instance,
    _simulator,
    _util,
    modbv,
)

# MyHDL has no type annotations.
Wire = Any
Logic = Any  # what a block returns: its processes and the blocks inside it


def bit() -> Wire:
    return Signal(False)


def bus(width: int) -> Wire:
    """A signal that wraps as Verilog's do, so that `~` means the same in both."""
    return Signal(modbv(0)[width:])


def constant(value: int, width: int) -> Wire:
    return Constant(modbv(value)[width:])


def gather(wires: Sequence[Wire]) -> Wire:
    """A bus of these wires, the first lowest."""
    return ConcatSignal(*reversed(wires)) if len(wires) > 1 else wires[0]


def counter(count: int) -> Wire:
    """A bus just wide enough for the numbers below `count`."""
    return bus(max(1, (count - 1).bit_length()))


@contextmanager
def fresh_kernel() -> Iterator[None]:
    """Elaborate a design as if it were the first, and forget it afterwards.

    MyHDL numbers instances, and keeps and simulates every signal, for the life of the process.
    """
    names = set(_block._name_set)
    signal_count, block_count = len(_simulator._signals), len(_simulator._blocks)
    _block._name_set.clear()
    for block in _simulator._blocks:
        block.calls = 0
    _block.inspect = _instance.inspect = _util.inspect = _quick_inspect()
    tokenising_dedent, _util._dedent = _util._dedent, dedent
    try:
        yield
    finally:
        _block.inspect = _instance.inspect = _util.inspect = inspect
        _util._dedent = tokenising_dedent
        _block._name_set |= names
        del _simulator._signals[signal_count:], _simulator._blocks[block_count:]
        _extractHierarchy._memInfoMap.clear()


def _quick_inspect() -> SimpleNamespace:
    """What MyHDL takes from `inspect`, where it would spend nine tenths of an elaboration.

    For each block and process it reads the source of the whole call stack, to use six frames, and
    tokenises a function to find where it ends.
    """

    def stack() -> list[tuple[Any, None, None, str]]:
        frames = islice(walk_stack(inspect.currentframe()), 1, 7)
        return [(frame, None, None, frame.f_code.co_name) for frame, _ in frames]

    def getsourcelines(function: FunctionType) -> tuple[list[str], int]:
        code = function.__code__
        first, last = code.co_firstlineno, max(end or 0 for _, end, _, _ in code.co_positions())
        return linecache.getlines(code.co_filename)[first - 1 : last], first

    return SimpleNamespace(
        stack=stack,
        getsourcelines=getsourcelines,
        getsource=lambda function: "".join(getsourcelines(function)[0]),
        getsourcefile=inspect.getfile,
    )


def run(*instances: Logic) -> None:
    """Simulate until nothing is left to happen."""
    simulation = Simulation(*instances)
    try:
        simulation.run(quiet=True)
    except KeyboardInterrupt:  # the one way out on which MyHDL does not clean up
        simulation.quit()
        raise
