// The accelerator as 4 KiB on a 32-bit Wishbone bus, at 0x80000000 in the SoC. fpga/firmware/gcm.c is a driver.
//
//   000  write  the text, then the associated data from the next multiple of 16
//   3F0  write  the tag to verify
//   400  read   the resulting text
//   7F0  read   the resulting tag
//   800  write  an operation of gcm.vh, with the slot in bits 9 and 8
//   804  read   done in bit 0, the error in bits 10 to 8, busy in bit 15
//   808  write  the text's length in the low half, and the associated data's in the high half
//   80C  write  the key, as eight words between OP_NEW_KEY and OP_LOAD_KEY
//   810  write  the nonce, 12 bytes
//   81C  read   "GCM" and the version
//
// After an error only a wipe runs, until the status has been read with busy clear. The input buffer keeps its bytes,
// so whoever has the bus can seal them again: wipe before you hand it over.
//
// Buffers, nonce and key are bytes in the order of a little-endian CPU's memory. Registers take whole words.
// Every access takes three cycles: one for each of the word's two digits, and the acknowledgement.
`default_nettype none

module gcm_wishbone #(
    parameter RAM_STYLE = "block"
) (
    input  wire        clk,
    input  wire        rst,
    input  wire        cyc,
    input  wire        stb,
    input  wire        we,
    input  wire [9:0]  adr,  // of a word
    input  wire [3:0]  sel,
    input  wire [31:0] dat_w,
    output wire [31:0] dat_r,
    output reg         ack,
    output wire        busy
);
    `include "gcm.vh"

    localparam [1:0] INPUT = 2'd0, OUTPUT = 2'd1, REGISTERS = 2'd2;
    localparam [7:0] COMMAND = 8'd0, STATUS = 8'd1, LENGTHS = 8'd2, KEY = 8'd3, NONCE = 8'd4, NAME = 8'd7;

    function [31:0] swapped(input [31:0] value);
        swapped = {value[7:0], value[15:8], value[23:16], value[31:24]};
    endfunction

    reg         second, wipe;
    reg  [2:0]  error;
    reg  [15:0] first_digit;
    reg  [95:0] nonce;
    wire        idle, done, too_long;
    wire [2:0]  core_error;
    wire [5:0]  text_blocks;
    wire [9:0]  aad_bytes, text_bytes;
    wire [15:0] read_digit;

    wire        reset = rst || wipe;
    wire [1:0]  area = adr[9:8];
    wire [7:0]  offset = adr[7:0];
    wire [31:0] bytes = swapped(dat_w);
    wire        writing = cyc && stb && we && !ack;
    wire        to_register = writing && second && area == REGISTERS;
    wire        to_input = writing && area == INPUT;
    wire        wiped = to_register && offset == COMMAND && dat_w == {29'b0, OP_WIPE};
    wire        accepted = to_register && idle && !wiped;
    wire        commanded = accepted && offset == COMMAND;
    wire        unknown = dat_w[31:10] != 22'b0 || dat_w[7:0] > {5'b0, OP_LOAD_KEY};
    wire        set_lengths = accepted && offset == LENGTHS;

    wire [2:0] fault = wiped ? ERROR_NONE :
                       busy && (to_input || to_register) ? ERROR_BUSY :
                       commanded && unknown ? ERROR_COMMAND :
                       set_lengths && too_long ? ERROR_TOO_LONG : ERROR_NONE;

    // After an error no command runs until the status has been read: its inputs may be incomplete.
    wire [2:0] op = commanded && !unknown && error == ERROR_NONE ? dat_w[2:0] : OP_NONE;

    gcm_lengths lengths (
        .clk(clk), .rst(reset), .write(set_lengths), .new_aad_bytes(dat_w[31:16]), .new_text_bytes(dat_w[15:0]),
        .too_long(too_long), .aad_bytes(aad_bytes), .text_bytes(text_bytes), .text_blocks(text_blocks)
    );

    /* verilator lint_off PINCONNECTEMPTY */
    gcm_engine #(.RAM_STYLE(RAM_STYLE)) engine (
        .clk(clk), .rst(reset), .op(op), .op_slot(dat_w[9:8]),
        .discard(set_lengths || fault != ERROR_NONE || core_error != ERROR_NONE),
        .key_write(accepted && offset == KEY), .key_word(bytes),
        .nonce(nonce), .aad_bytes(aad_bytes), .text_bytes(text_bytes), .text_blocks(text_blocks),
        .idle(idle), .locked(), .done(done), .error(core_error),
        .address({offset, second}), .write(!to_input ? 2'b00 : second ? {sel[2], sel[3]} : {sel[0], sel[1]}),
        .write_digit(second ? bytes[15:0] : bytes[31:16]), .read_digit(read_digit)
    );
    /* verilator lint_on PINCONNECTEMPTY */

    // A core error shows a cycle after the core falls idle, and until then the status must not look final.
    wire [31:0] status = {16'b0, busy || core_error != ERROR_NONE, 4'b0, error, 7'b0, done};
    wire        status_read = ack && !we && area == REGISTERS && offset == STATUS;

    always @(posedge clk) begin
        second <= cyc && stb && !second && !ack;
        ack <= cyc && stb && second;
        wipe <= wiped;
        first_digit <= read_digit;

        if (accepted && offset == NONCE) nonce[95:64] <= bytes;
        if (accepted && offset == NONCE + 8'd1) nonce[63:32] <= bytes;
        if (accepted && offset == NONCE + 8'd2) nonce[31:0] <= bytes;

        if (error == ERROR_NONE || (status_read && !busy)) error <= fault != ERROR_NONE ? fault : core_error;

        if (reset) {nonce, error} <= {96'b0, ERROR_NONE};
        if (rst) {second, ack, wipe} <= 0;
    end

    assign busy = !idle;
    assign dat_r = area == OUTPUT ? swapped({first_digit, read_digit}) :
                   area == REGISTERS && offset == STATUS ? status :
                   area == REGISTERS && offset == NAME ? swapped(IDENTITY) : 32'b0;
endmodule
