"""The pin table: where each pin lies, and what it means."""

from typing import Any

from modpla.chip.network import Network, Readout
from modpla.layout.cells import GROUND, POWER
from modpla.layout.physical import Macro

PROGRAMMABLE_PORTS = {
    "sums": "output bit {}",
    "load": "high to store weights, low to compute",
    "column_enable": "stores x in column {} of the input block",
    "row_enable": "stores weight_lines and carry_pass for output bit {}",
    "weight_lines": "a bit of the weight of term {}",
    "carry_pass": "1 unless the enabled row is the top bit of an output",
}


def pin_table(network: Network, macro: Macro) -> list[dict[str, Any]]:
    meanings = {
        "clk": "precharge while high, evaluate while low",
        POWER: f"{macro.process.corners.typical.volts:g} V",
        GROUND: "ground",
        **{f"y[{j}]": meaning for j, meaning in enumerate(_output_meanings(network))},
        **_input_meanings(network),
    }
    if any(port.name == "sums" for port in macro.circuit.outputs):
        ports = (*macro.circuit.outputs, *macro.circuit.inputs)
        stored = {
            pin: PROGRAMMABLE_PORTS[port.name].format(place)
            for port in ports
            if port.name != "x"
            for place, pin in enumerate(port.pins)
        }
        meanings |= stored | {"clk": "a rising edge stores, while load is high"}
    order = {name: position for position, name in enumerate(meanings)}
    return [
        {
            "name": name,
            "meaning": meanings[name],
            "layer": layer.name,
            "x_um": (box.left + box.right) / 2000,
            "y_um": (box.bottom + box.top) / 2000,
        }
        for name, layer, box, _ in sorted(macro.pins, key=lambda pin: order[pin.name])
    ]


def _input_meanings(network: Network) -> dict[str, str]:
    if not (scan := network.scan):
        return {f"x[{i}]": meaning for i, meaning in enumerate(network.inputs)}
    return {
        "done": "high for a cycle after each frame, with y valid",
        "valid": "a rising edge takes a sample",
        "start": "the sample is the first of a frame",
        **{
            f"x[{i}]": f"bit {i % scan.bits} of channel {i // scan.bits} of a sample"
            for i in range(scan.sample_width)
        },
    }


def _output_meanings(network: Network) -> list[str]:
    outputs, labels = network.outputs, network.extras.get("labels")
    if network.readout == Readout.SUM:
        meanings = [f"bit {bit} of the sum {o.name}" for o in outputs for bit in range(o.width)]
    elif network.readout == Readout.THRESHOLD:
        meanings = [output.name for output in outputs]
    else:
        meanings = [f"bit {bit} of the index of the largest sum" for bit in range(network.y_width)]
        labels = labels or [output.name for output in outputs]
    if isinstance(labels, list):
        meanings[0] += f" (y = {', '.join(f'{y}: {label}' for y, label in enumerate(labels))})"
    return meanings
