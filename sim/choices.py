"""The engines and the variants by name, for the command line to list without importing them."""

ENGINES = ("reference", "myhdl", "icarus", "layout", "spice")
VARIANTS = ("mask", "paper", "programmable", "eeprom", "serial")
