test:
	iverilog -g2012 -o tb.vvp tb.v ../src/project.v
	vvp tb.vvp
