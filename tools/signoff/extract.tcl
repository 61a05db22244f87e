# Extracts the flattened layout, without and with capacitances, and checks its antennas.
drc off
gds read macro.gds
if {[cellname list exists $env(MODPLA_TOP)] eq "0"} {quit -noprompt}
load $env(MODPLA_TOP)
select top cell
flatten -dotoplabels the-layout
load the-layout
select top cell
extract do local
extract all
ext2spice lvs
ext2spice -o layout.spice
ext2spice cthresh 0
ext2spice -o parasitics.spice
puts "modpla: scale [cif scale out]"
antennacheck debug
antennacheck
puts "modpla: finished"
quit -noprompt
