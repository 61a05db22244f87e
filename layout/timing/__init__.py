"""Delay, clock rate and energy, from a layout's transistors and wires."""
