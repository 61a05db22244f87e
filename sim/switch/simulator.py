"""Flat transistors as switches with three levels, two strengths and stored charge."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from modpla.layout.cells import GROUND, POWER
from modpla.layout.verify.latches import cut_at_latches
from modpla.layout.verify.transistors import Extracted
from modpla.sim.errors import SimulationError
from modpla.sim.switch.kernel import DRIVEN, HIGH, LOW, Words, settle

UNKNOWN = 2  # a level that `Simulator.step` takes beside 0 and 1
PMOS_RESISTANCE = 2.5  # beside an NMOS of the same size
OVERPOWER = 2  # a path overrides a transistor with this many times its resistance


class SwitchError(SimulationError):
    """The transistors misbehave. `lane` is the first run in which they do."""

    def __init__(self, message: str, lane: int = 0) -> None:
        super().__init__(message)
        self.lane = lane


class Simulator:
    """Runs `lanes` copies of a circuit side by side. Every net starts unknown."""

    def __init__(self, extracted: Extracted, lanes: int = 1) -> None:
        self.extracted, self.lanes = extracted, lanes
        stages, latches = cut_at_latches(extracted)
        self._stages, self._latched = stages, [latch.data for latch in latches]
        count, nets = len(stages.loop), len(extracted.nets)
        order = stages.transistors
        stage_of = np.repeat(np.arange(count), np.diff(stages.starts))

        ends = np.stack([extracted.drain[order], extracted.source[order]])
        keys, places = np.unique(stage_of * nets + ends, return_inverse=True)
        net_starts = np.searchsorted(keys, np.arange(count + 1) * nets)
        near, far = places.reshape(2, -1) - net_starts[stage_of]
        is_weak = self._find_weak(ends, stage_of)
        devices = np.column_stack(
            [extracted.is_pmos[order], is_weak, extracted.gate[order], near, far]
        )
        loop_starts = np.append(np.unique(stages.loop, return_index=True)[1], count)
        feeds_back = np.diff(loop_starts) > 1
        feeds_back[stages.loop[stage_of[stages.of_net[extracted.gate[order]] == stage_of]]] = True
        tables = devices, stages.starts, keys % nets, net_starts, loop_starts
        self._tables: tuple[Any, ...] = (
            *(np.ascontiguousarray(t, np.int32) for t in tables),
            feeds_back,
        )

        gates = np.unique(extracted.gate)
        self._gates = gates[np.argsort(stages.of_net[gates], kind="stable")]
        # A net between two stacked transistors is too small to upset one that reaches a gate.
        self._holds_charge = np.zeros(nets, bool)
        self._holds_charge[[*self._gates, *extracted.ports.values()]] = True
        self._is_source = np.zeros(nets, bool)
        self._state = np.zeros((nets, 3, -(-lanes // 64)), np.uint64)
        self._shorted = np.zeros((count, self._state.shape[2]), np.uint64)
        self.reset()

    def reset(self) -> None:
        """Returns to the moment of power-up."""
        self._state[:, [LOW, HIGH]] = ~np.uint64(0)
        self._state[:, DRIVEN] = 0
        self._is_source[:] = False
        self._moved_at = np.zeros(len(self._state), np.int64)
        self._solved_at = np.zeros(len(self._shorted), np.int64)
        self._drive({POWER: 1, GROUND: 0})

    def step(self, levels: Mapping[str, ArrayLike]) -> None:
        """Drives ports, each with a level or one for each lane, and lets the circuit settle.

        A port stays driven until it is given another level.
        """
        self._drive(levels)
        # A latch is solved straight after its clocks, so that it closes before its data moves.
        # Each open latch in series then takes another pass.
        for _ in range(len(self._latched) + 1):
            before = self._state[self._latched]
            restless = settle(
                self._state,
                self._shorted,
                self._moved_at,
                self._solved_at,
                self._is_source,
                self._holds_charge,
                *self._tables,
            )
            if restless >= 0:
                raise SwitchError(f"the stage of {self._describe_stage(restless)} oscillates")
            if (before == self._state[self._latched]).all():
                return
        raise SwitchError("a loop through open latches oscillates")

    def read(self, ports: Sequence[str]) -> NDArray[np.uint8]:
        """The levels of `ports`, a row for each lane. An unknown or floating port is an error."""
        state = self._state[[self._net(port) for port in ports]]
        if fault := self._first_undefined(state):
            place, lane, what = fault
            raise SwitchError(f"{ports[place]} is {what}", lane)
        return self._unpack(state[:, HIGH]).T

    def high(self, nets: ArrayLike) -> NDArray[np.uint8]:
        """Whether each of these nets may be high, a row for each lane."""
        return self._unpack(self._state[np.asarray(nets), HIGH]).T

    def check_quiet(self) -> None:
        """Fails unless only leakage flows: every gate is driven, and no supplies are joined."""
        short = self._first(self._shorted)
        fault = self._first_undefined(self._state[self._gates])
        if fault:
            place, lane, what = fault
            net = self._gates[place]
            # An unknown level spreads, and makes shorts seem possible: report what came first.
            if not short or self._stages.of_net[net] < short[0]:
                reader = int(np.argmax(self.extracted.gate == net))
                raise SwitchError(f"the gate of {self.extracted.describe(reader)} is {what}", lane)
        if short:
            stage, lane = short
            raise SwitchError(f"static current flows by {self._describe_stage(stage)}", lane)

    def _find_weak(self, ends: NDArray, stage_of: NDArray) -> NDArray[np.bool_]:
        """A transistor is weak if even the slowest opposing path of its stage overpowers it."""
        extracted, order = self.extracted, self._stages.transistors
        is_pmos = extracted.is_pmos[order]
        squares = extracted.length[order] / extracted.width[order]
        resistance = squares * np.where(is_pmos, PMOS_RESISTANCE, 1)
        network = is_pmos.astype(int)

        # The least resistance from each net to ground through NMOS, and to power through PMOS.
        to_supply = np.full((2, len(extracted.nets)), np.inf)
        to_supply[[0, 1], [self._net(GROUND), self._net(POWER)]] = 0
        while True:
            path = to_supply[network, ends].min(axis=0) + resistance
            if (to_supply[network, ends] <= path).all():
                break
            for end in ends:
                np.minimum.at(to_supply, (network, end), path)
        slowest = np.zeros((2, len(self._stages.loop)))
        np.maximum.at(slowest, (network, stage_of), path)
        return resistance >= OVERPOWER * slowest[1 - network, stage_of]

    def _drive(self, levels: Mapping[str, ArrayLike]) -> None:
        nets = [self._net(port) for port in levels]
        table = np.zeros((len(nets), 64 * self._state.shape[2]), np.uint8)
        for row, level in zip(table, levels.values(), strict=True):
            row[: self.lanes] = level
        for plane, other in (LOW, 1), (HIGH, 0):
            packed = np.packbits(table != other, axis=1, bitorder="little")
            self._state[nets, plane] = packed.view(np.uint64)
        self._state[nets, DRIVEN] = ~np.uint64(0)
        self._is_source[nets] = True
        self._moved_at[nets] = self._solved_at.max(initial=0)

    def _net(self, port: str) -> int:
        if port not in self.extracted.ports:
            raise SwitchError(f"the layout has no port {port}")
        return self.extracted.ports[port]

    def _unpack(self, words: Words) -> NDArray[np.uint8]:
        octets = np.ascontiguousarray(words).view(np.uint8)
        return np.unpackbits(octets, axis=-1, count=self.lanes, bitorder="little")

    def _first(self, faults: Words) -> tuple[int, int] | None:
        """The first row with a bit set in some lane, and that lane."""
        for row in np.flatnonzero(faults.any(axis=1)):
            if (lanes := self._unpack(faults[row])).any():
                return int(row), int(lanes.argmax())
        return None

    def _first_undefined(self, state: Words) -> tuple[int, int, str] | None:
        fault = self._first(state[:, LOW] & state[:, HIGH] | ~state[:, DRIVEN])
        if not fault:
            return None
        row, lane = fault
        low, high, driven = self._unpack(state[row])[:, lane]
        if driven:
            return row, lane, "unknown"
        return row, lane, "unknown and may float" if low and high else "floating"

    def _describe_stage(self, stage: int) -> str:
        return self.extracted.describe(self._stages.members(stage)[0])
