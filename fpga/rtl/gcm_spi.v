// The accelerator on seven pins. SCK may run at up to an eighth of `clk`: it must stay high, and low, for four
// cycles, and so must the chip select between commands. At 50 MHz that leaves 20 ns for pins and wires, and the
// accelerator paper's 10 MHz needs 80 MHz.
// MISO is always driven: on a shared bus, put a tristate buffer on it, enabled by `cs_n`.
`default_nettype none

module gcm_spi #(
    parameter RAM_STYLE = "distributed"
) (
    input  wire clk,
    input  wire rst,  // active high, asynchronous, for at least two cycles
    input  wire spi_sck,
    input  wire spi_mosi,
    input  wire spi_cs_n,
    output wire spi_miso,
    output wire irq   // the record that was started has ended, well or not
);
    wire        received, ended, mid_byte, wipe, discard, key_write, idle, locked, done;
    wire [1:0]  slot, write;
    wire [2:0]  op, error;
    wire [5:0]  text_blocks;
    wire [7:0]  in, out;
    wire [8:0]  address;
    wire [9:0]  aad_bytes, text_bytes;
    wire [15:0] read_digit;
    wire [31:0] word;
    wire [95:0] nonce;

    // These start high, so the design resets itself when the FPGA is configured.
    (* async_reg = "true" *) reg [1:0] rst_sampled = 2'b11;
    reg reset = 1'b1;

    always @(posedge clk) begin
        rst_sampled <= {rst_sampled[0], rst};
        reset <= rst_sampled[1] || wipe;
    end

    spi_target target (
        .clk(clk), .rst(reset), .sck(spi_sck), .mosi(spi_mosi), .cs_n(spi_cs_n), .miso(spi_miso),
        .received(received), .in(in), .out(out), .ended(ended), .mid_byte(mid_byte)
    );

    gcm_spi_commands commands (
        .clk(clk), .rst(reset), .wipe(wipe), .irq(irq),
        .received(received), .in(in), .out(out), .ended(ended), .mid_byte(mid_byte),
        .op(op), .slot(slot), .discard(discard), .key_write(key_write), .word(word), .nonce(nonce),
        .aad_bytes(aad_bytes), .text_bytes(text_bytes), .text_blocks(text_blocks),
        .idle(idle), .locked(locked), .done(done), .core_error(error),
        .address(address), .write(write), .read_digit(read_digit)
    );

    gcm_engine #(.RAM_STYLE(RAM_STYLE)) engine (
        .clk(clk), .rst(reset), .op(op), .op_slot(slot), .discard(discard), .key_write(key_write), .key_word(word),
        .nonce(nonce), .aad_bytes(aad_bytes), .text_bytes(text_bytes), .text_blocks(text_blocks),
        .idle(idle), .locked(locked), .done(done), .error(error),
        .address(address), .write(write), .write_digit({in, in}), .read_digit(read_digit)
    );
endmodule
