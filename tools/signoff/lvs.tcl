# Compares Magic's extraction with the netlist that the layout was made from.
set layout [readnet spice layout.spice]
set schematic [readnet spice schematic.spice]
lvs [list $layout the-layout] [list $schematic $env(MODPLA_TOP)] $env(MODPLA_SETUP) netgen-report.txt
quit
