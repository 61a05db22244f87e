"""The timing of a macro at one corner, for a static timing analyser.

The falling clock launches `y`, and `x` must be set up before it. The rising clock takes `y` away
again, and `x` must hold until then. Short terms and storage get whatever arcs timing finds.
"""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from textwrap import indent

import numpy as np

from modpla.chip.circuit import CLOCK, Port
from modpla.layout.cells import GROUND, POWER
from modpla.layout.physical import Macro
from modpla.layout.timing.analysis import CLOCK_SLEWS, OUTPUT_LOADS, CornerTiming, Paths
from modpla.layout.timing.graph import Floats
from modpla.layout.timing.table import FALL, RISE

EDGES = {"rise": RISE, "fall": FALL}
CLOCK_EDGES = {FALL: "falling", RISE: "rising"}
SUPPLIED = (f"related_power_pin : {POWER};", f"related_ground_pin : {GROUND};")


def write_liberty(macro: Macro, timing: CornerTiming, path: Path | str) -> None:
    name, (_, volts, celsius) = macro.netlist.name, timing.corner
    inputs, outputs = macro.circuit.inputs, macro.circuit.outputs
    conditions = timing.corner.name
    slews, loads = _index(1, CLOCK_SLEWS), _index(2, np.divide(OUTPUT_LOADS, 1000))
    cell = _group(
        f'cell ("{name}")',
        f"area : {macro.width * macro.height / 1e6:.3f};",
        "is_macro_cell : true;",
        "interface_timing : true;",  # or else OpenSTA takes arcs from `x` and `clk` for a latch
        "dont_use : true;",
        "dont_touch : true;",
        _group(f"pg_pin ({POWER})", "pg_type : primary_power;", f"voltage_name : {POWER};"),
        _group(f"pg_pin ({GROUND})", "pg_type : primary_ground;", f"voltage_name : {GROUND};"),
        _clock_pin(timing),
        *(_port(port, "input", partial(_input_pin, timing)) for port in inputs),
        *(_port(port, "output", partial(_output_pin, timing)) for port in outputs),
    )
    library = _group(
        f'library ("{name}_{conditions}")',
        "delay_model : table_lookup;",
        'time_unit : "1ns";',
        'voltage_unit : "1V";',
        'current_unit : "1mA";',
        'leakage_power_unit : "1nW";',
        'pulling_resistance_unit : "1kohm";',
        "capacitive_load_unit (1, pf);",
        *(
            f"{threshold}_threshold_pct_{edge} : {percent};"
            for threshold, percent in dict(
                input=50, output=50, slew_lower=20, slew_upper=80
            ).items()
            for edge in EDGES
        ),
        f"nom_process : 1;\nnom_voltage : {volts};\nnom_temperature : {celsius};",
        f"voltage_map ({POWER}, {volts});\nvoltage_map ({GROUND}, 0);",
        _group(
            f"operating_conditions ({conditions})",
            f"process : 1;\nvoltage : {volts};\ntemperature : {celsius};",
        ),
        f"default_operating_conditions : {conditions};",
        f"default_max_transition : {CLOCK_SLEWS[-1]};",
        _group(
            "lu_table_template (delay)",
            "variable_1 : input_net_transition;\nvariable_2 : total_output_net_capacitance;",
            slews,
            loads,
        ),
        _group("lu_table_template (setup)", "variable_1 : constrained_pin_transition;", slews),
        *(_bus_type(port.name, len(port.signals)) for port in (*inputs, *outputs) if port.is_bus),
        cell,
    )
    Path(path).write_text(library + "\n", encoding="utf-8")


def _clock_pin(timing: CornerTiming) -> str:
    return _group(
        f"pin ({CLOCK})",
        "direction : input;",
        "clock : true;",
        f"capacitance : {timing.capacitance[CLOCK] / 1000:.5f};",
        f"min_pulse_width_high : {timing.precharge:.3f};",
        f"min_pulse_width_low : {max(timing.longest_path, timing.capture):.3f};",
        *([f"min_period : {timing.cycle:.3f};"] if timing.hold_slack is not None else []),
        *SUPPLIED,
    )


def _input_pin(timing: CornerTiming, name: str) -> list[str]:
    (port,) = (port for port in timing.inputs if name in port.pins)
    arcs = [
        _arc(
            f"{kind}_{CLOCK_EDGES[edge]}", [_table(f"{e}_constraint ({form})", time) for e in EDGES]
        )
        for kind, form, times in (("setup", "setup", port.setups), ("hold", "scalar", port.holds))
        for edge, time in times.items()
    ]
    return [f"capacitance : {timing.capacitance[name] / 1000:.5f};", *arcs]


def _output_pin(timing: CornerTiming, name: str) -> list[str]:
    arcs = []
    evaluated = timing.evaluated.get(name)
    static = {port.name: port.paths[name] for port in timing.inputs if name in port.paths}
    if evaluated:
        arcs.append(_arc("falling_edge", _delays(evaluated)))
    # Every other arc is the slowest, so this one stands for the fastest in checks of hold.
    if paths := evaluated or next(iter(static.values()), None):
        holds = [_table(f"cell_{edge} (scalar)", timing.hold) for edge in EDGES]
        arcs.append(_arc("rising_edge", holds + _slews(paths)))
    if paths := timing.launched.get(name):
        arcs.append(_arc("rising_edge", _delays(paths)))
    for port, paths in static.items():
        arcs.append(_arc("combinational", ["timing_sense : non_unate;", *_delays(paths)], port))
    return [f"max_capacitance : {OUTPUT_LOADS[-1] / 1000};", *arcs]


def _delays(paths: Paths) -> list[str]:
    return [_table(f"cell_{e} (delay)", paths.delays[i]) for e, i in EDGES.items()] + _slews(paths)


def _slews(paths: Paths) -> list[str]:
    return [_table(f"{e}_transition (delay)", paths.slews[i]) for e, i in EDGES.items()]


def _arc(kind: str, tables: list[str], related: str = CLOCK) -> str:
    return _group("timing ()", f'related_pin : "{related}";', f"timing_type : {kind};", *tables)


def _port(port: Port, direction: str, describe: Callable[[str], list[str]]) -> str:
    common = (f"direction : {direction};", *SUPPLIED)
    if not port.is_bus:
        return _group(f"pin ({port.name})", *common, *describe(port.name))
    pins = (_group(f'pin ("{pin}")', *describe(pin)) for pin in port.pins)
    return _group(f"bus ({port.name})", f"bus_type : {port.name}_bus;", *common, *pins)


def _bus_type(name: str, width: int) -> str:
    return _group(
        f"type ({name}_bus)",
        "base_type : array;\ndata_type : bit;\ndownto : true;",
        f"bit_width : {width};\nbit_from : {width - 1};\nbit_to : 0;",
    )


def _table(heading: str, values: Floats | float) -> str:
    return f"{heading} {{ values ({', '.join(map(_row, np.atleast_2d(values)))}); }}"


def _index(number: int, values: Iterable[float]) -> str:
    return f"index_{number} ({_row(values)});"


def _row(values: Iterable[float]) -> str:
    return '"' + ", ".join(f"{value:.3f}" for value in values) + '"'


def _group(heading: str, *statements: str) -> str:
    return "\n".join([f"{heading} {{", *(indent(statement, "  ") for statement in statements), "}"])
