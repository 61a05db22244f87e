"""Shortens the first build after installing, most of which is Numba's compiling.

While the build compiles the placer, a process for each later stage runs that stage on a single
inverter. The build then finds their kernels in Numba's cache, or compiles any that it does not.
"""

import gc
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import numpy as np

from modpla.chip import reference
from modpla.chip.circuit import Region
from modpla.chip.compiled import is_cached
from modpla.chip.random_networks import random_network, random_vectors
from modpla.layout.floorplan.floor import Floor, tight_margins
from modpla.layout.geometry import Box
from modpla.layout.netlist import Instance, Netlist
from modpla.layout.physical import Site
from modpla.layout.process.catalogue import DEFAULT_PROCESS
from modpla.layout.route.coarse import route_globally
from modpla.layout.route.detailed import route_in_detail
from modpla.layout.route.reroute import reroute_nets
from modpla.layout.verify.rectangles import meeting
from modpla.layout.verify.transistors import flatten
from modpla.sim.switch.kernel import settle
from modpla.sim.switch.simulator import Simulator


class Stage(NamedTuple):
    rehearse: Callable[[Netlist], None]
    last_kernel: Any
    niceness: int = 0


def one_inverter() -> Netlist:
    cell = Instance(DEFAULT_PROCESS.library.inverters[1], ("a", "y"), Region.READOUT)
    return Netlist("one", ("a",), ("y",), (cell,), process=DEFAULT_PROCESS)


def _route(inverter: Netlist) -> None:
    frame, (instance,) = inverter.process.frame, inverter.instances
    floor = Floor(inverter.process, 40, 2, tight_margins(frame))
    box = floor.in_row(0, 10, Box(0, 0, instance.cell.columns * frame.pitch, frame.height))
    route_in_detail(route_globally(inverter, [Site(box, False, False)], floor), {}, 1)


def _check(inverter: Netlist) -> None:
    boxes, network = np.array([[0, 0, 1, 1]]), random_network(0, moduli=[2])
    meeting(boxes, boxes)
    reference.evaluate(network, random_vectors(network, 2))
    Simulator(flatten(inverter)).step({"a": 0})


# The router takes longest, so on two cores it comes first.
STAGES = {"route": Stage(_route, reroute_nets), "check": Stage(_check, settle, niceness=5)}


@contextmanager
def compiling_ahead() -> Iterator[None]:
    """Does nothing once the kernels are in the cache. No process outlives the block."""
    with ExitStack() as stack:
        for name, stage in STAGES.items():
            if not is_cached(stage.last_kernel):
                stack.enter_context(_rehearsal(name, stage.last_kernel))
        yield


@contextmanager
def _rehearsal(name: str, kernel: Any) -> Iterator[None]:
    command, quiet = [sys.executable, "-P", "-m", __name__, name], subprocess.DEVNULL
    with subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet) as process:
        load_or_compile = kernel.compile

        def after_rehearsal(signature: Any) -> Any:
            process.wait()
            return load_or_compile(signature)

        kernel.compile = after_rehearsal
        try:
            yield
        finally:
            kernel.compile = load_or_compile
            process.kill()


if __name__ == "__main__":
    gc.disable()  # compiling makes many objects, and the process is short
    chosen = STAGES[sys.argv[1]]
    os.nice(chosen.niceness)
    chosen.rehearse(one_inverter())
