// Plays steps.txt into the tile, and compares its outputs with the reference perceptron's.
// A line is: clk, {uio_in, ui_in}, whether to compare, {uio_oe, uio_out, uo_out}.
`timescale 1ns/1ps
module tb;
    reg clk, compare;
    reg [15:0] inputs;
    reg [23:0] expected;
    wire [23:0] outputs;
    reg [41:0] steps [0:{{ step_count - 1 }}];
    integer step, errors = 0;

    {{ module }} tile (
        .ena(1'b1), .rst_n(1'b1), .clk(clk),
        .ui_in(inputs[7:0]), .uio_in(inputs[15:8]),
        .uo_out(outputs[7:0]), .uio_out(outputs[15:8]), .uio_oe(outputs[23:16])
    );

    initial begin
        $readmemb("steps.txt", steps);
        for (step = 0; step < {{ step_count }}; step = step + 1) begin
            {clk, inputs, compare, expected} = steps[step];
            #{{ wait }};
            if (compare !== 1'b0 && (outputs !== expected || ^expected === 1'bx)) begin
                $display("line %0d: expected %h, got %h", step + 1, expected, outputs);
                errors = errors + 1;
            end
        end
        if (errors) $fatal(1, "FAIL");
        $display("PASS");
        $finish;
    end
endmodule
