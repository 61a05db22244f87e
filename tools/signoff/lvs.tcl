# Compares Magic's extraction with the netlist that the layout was made from.
set layout [readnet spice layout.spice]
set schematic [readnet spice schematic.spice]
set top [string map {$ _} $env(MODPLA_TOP)]
lvs [list $layout the-layout] [list $schematic $top] $env(MODPLA_SETUP) netgen-report.txt
quit
