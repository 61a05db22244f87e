"""The inner loops of the switch-level simulator. A word holds one bit of 64 separate runs."""

import numpy as np
from numpy.typing import NDArray

from modpla.chip.compiled import compiled

Words = NDArray[np.uint64]

# The planes of a net's state. A net that may be both low and high is unknown.
LOW, HIGH, DRIVEN = 0, 1, 2
# A level reaches a net along any path or a strong one, possibly or surely. Each kind of reach
# is a pair of planes, LOW and HIGH.
MAY, MAY_STRONGLY, MUST, MUST_STRONGLY = 0, 2, 4, 6
REACH_PLANES = 8
MOST_SWEEPS = 1000

# The columns of the device table. NEAR and FAR number the channel's ends within the stage.
IS_PMOS, IS_WEAK, GATE, NEAR, FAR = range(5)


@compiled
def settle(
    state: Words,
    shorted: Words,
    moved_at: NDArray[np.int64],
    solved_at: NDArray[np.int64],
    is_source: NDArray[np.bool_],
    holds_charge: NDArray[np.bool_],
    devices: NDArray[np.int32],
    device_starts: NDArray[np.int32],
    nets: NDArray[np.int32],
    net_starts: NDArray[np.int32],
    loop_starts: NDArray[np.int32],
    feeds_back: NDArray[np.bool_],
) -> int:
    """Solves the stages in order, each loop until it rests. Returns a stage that never does, or -1.

    `shorted` gets, for each stage, the runs in which current may flow from high to low. A stage is
    skipped unless a net that it reads has moved since it was solved: `moved_at` and `solved_at`
    count solutions, and are kept from one call to the next.
    """
    words = state.shape[2]
    most_devices = most_nets = 0
    for stage in range(len(shorted)):
        most_devices = max(most_devices, device_starts[stage + 1] - device_starts[stage])
        most_nets = max(most_nets, net_starts[stage + 1] - net_starts[stage])
    passes = np.empty((most_devices, REACH_PLANES * words), np.uint64)
    reach = np.empty((most_nets, REACH_PLANES * words), np.uint64)
    charge = np.empty((most_nets, 2 * words), np.uint64)

    now = max(moved_at.max(), solved_at.max() if len(solved_at) else 0)
    for loop in range(len(loop_starts) - 1):
        for sweep in range(MOST_SWEEPS + 1):
            moving = -1
            for stage in range(loop_starts[loop], loop_starts[loop + 1]):
                own_devices = devices[device_starts[stage] : device_starts[stage + 1]]
                own_nets = nets[net_starts[stage] : net_starts[stage + 1]]
                if not _is_stale(own_devices, own_nets, is_source, moved_at, solved_at[stage]):
                    continue
                now += 1
                solved_at[stage] = now
                _switch(own_devices, state, passes)
                _drive(own_nets, is_source, state, reach)
                _spread(own_devices, own_nets, is_source, passes, reach)
                _store(own_nets, holds_charge, state, reach, charge)
                _spread(own_devices, own_nets, is_source, passes, charge)
                _find_shorts(own_devices, passes, reach, shorted[stage])
                if _resolve(own_nets, is_source, holds_charge, reach, charge, state):
                    moving = stage
                    for net in own_nets:
                        if not is_source[net]:
                            moved_at[net] = now
            if moving < 0 or not feeds_back[loop]:
                break
            if sweep == MOST_SWEEPS:
                return moving
    return -1


@compiled
def _is_stale(
    devices: NDArray, nets: NDArray, is_source: NDArray, moved_at: NDArray, solved_at: int
) -> bool:
    latest = 0
    for device in range(len(devices)):
        latest = max(latest, moved_at[devices[device, GATE]])
    for net in nets:
        latest = max(latest, moved_at[net] * is_source[net])
    return latest >= solved_at


@compiled
def _switch(devices: NDArray, state: Words, passes: Words) -> None:
    """Sets which kinds of reach each device lets through."""
    words = state.shape[2]
    for device in range(len(devices)):
        # A PMOS opens when its gate is low, and passes only a high level in full.
        full = devices[device, IS_PMOS]
        strong = np.uint64(0) if devices[device, IS_WEAK] else ~np.uint64(0)
        gate, row = devices[device, GATE], passes[device]
        for level in (LOW, HIGH):
            whole = ~np.uint64(0) if level == full else np.uint64(0)
            for word in range(words):
                may = state[gate, 1 - full, word]
                must = ~state[gate, full, word] & whole
                row[(MAY + level) * words + word] = may
                row[(MAY_STRONGLY + level) * words + word] = may & strong
                row[(MUST + level) * words + word] = must
                row[(MUST_STRONGLY + level) * words + word] = must & strong


@compiled
def _drive(nets: NDArray, is_source: NDArray, state: Words, reach: Words) -> None:
    words = state.shape[2]
    for local, net in enumerate(nets):
        reach[local] = 0
        if is_source[net]:
            for level in (LOW, HIGH):
                for word in range(words):
                    may, must = state[net, level, word], ~state[net, 1 - level, word]
                    reach[local, (MAY + level) * words + word] = may
                    reach[local, (MAY_STRONGLY + level) * words + word] = may
                    reach[local, (MUST + level) * words + word] = must
                    reach[local, (MUST_STRONGLY + level) * words + word] = must


@compiled
def _spread(
    devices: NDArray, nets: NDArray, is_source: NDArray, passes: Words, levels: Words
) -> None:
    """Carries `levels` through the channels, never into a source, until nothing more is reached."""
    gained = np.uint64(1)
    while gained:
        gained = np.uint64(0)
        for device in range(len(devices)):
            for side in (NEAR, FAR):
                to, origin = devices[device, side], devices[device, NEAR + FAR - side]
                if not is_source[nets[to]]:
                    for word in range(levels.shape[1]):
                        new = levels[origin, word] & passes[device, word] & ~levels[to, word]
                        levels[to, word] |= new
                        gained |= new


@compiled
def _store(nets: NDArray, holds_charge: NDArray, state: Words, reach: Words, charge: Words) -> None:
    words = state.shape[2]
    for local, net in enumerate(nets):
        charge[local] = 0
        if holds_charge[net]:
            for word in range(words):
                adrift = ~_either(reach, local, MUST, word)
                charge[local, word] = state[net, LOW, word] & adrift
                charge[local, words + word] = state[net, HIGH, word] & adrift


@compiled
def _find_shorts(devices: NDArray, passes: Words, reach: Words, shorted: Words) -> None:
    words = len(shorted)
    shorted[:] = 0
    for device in range(len(devices)):
        near, far = reach[devices[device, NEAR]], reach[devices[device, FAR]]
        for word in range(words):
            opposed = near[word] & far[words + word] | near[words + word] & far[word]
            shorted[word] |= opposed & passes[device, word]


@compiled
def _resolve(
    nets: NDArray,
    is_source: NDArray,
    holds_charge: NDArray,
    reach: Words,
    charge: Words,
    state: Words,
) -> bool:
    """Strong beats weak, and weak beats stored charge. Returns whether a level has changed."""
    words = state.shape[2]
    changed = np.uint64(0)
    for local, net in enumerate(nets):
        if holds_charge[net] and not is_source[net]:
            for word in range(words):
                driven = _either(reach, local, MUST, word)
                strongly = _either(reach, local, MUST_STRONGLY, word)
                state[net, DRIVEN, word] = driven
                for level in (LOW, HIGH):
                    new = reach[local, (MAY_STRONGLY + level) * words + word]
                    new |= reach[local, (MAY + level) * words + word] & ~strongly
                    new |= charge[local, level * words + word] & ~driven
                    changed |= new ^ state[net, level, word]
                    state[net, level, word] = new
    return changed != 0


@compiled
def _either(reach: Words, local: int, kind: int, word: int) -> np.uint64:
    words = reach.shape[1] // REACH_PLANES
    return reach[local, (kind + LOW) * words + word] | reach[local, (kind + HIGH) * words + word]
