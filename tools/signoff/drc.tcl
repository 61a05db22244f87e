# Checks every rule, and prints a line for each place that breaks one.
gds maskhints yes
gds read macro.gds
if {[cellname list exists $env(MODPLA_TOP)] eq "0"} {quit -noprompt}
load $env(MODPLA_TOP)
select top cell
expand
drc euclidean on
drc style drc(full)
drc check
drc catchup
puts "modpla: scale [cif scale out]"
foreach {rule boxes} [drc listall why] {
    foreach box $boxes {puts "modpla: violation [lrange $box 0 1] $rule"}
}
puts "modpla: finished"
quit -noprompt
