// The SPI commands: one for each chip select. Those with a * are the accelerator paper's, and need no others, since a
// reset or a wipe selects slot 0 and lengths of 28 and 48.
//
//   01 * write the selected slot's key, 32 bytes      10 * start sealing
//   02 * write the nonce, 12 bytes                    11   start opening
//   03 * write the text                               20 * read the text
//   04 * write the associated data                    21 * read the tag, after sealing
//   05   write the tag to verify, 16 bytes            30   wipe
//   06   set the lengths: associated data, then       F0 * read the status, 1 or 2 bytes
//        text, 2 big-endian bytes each                F1   read "GCM" and the version
//   07   select a key slot, 1 byte
//
// The status's first byte is 1 if a result can be read. Its second has busy in bit 7, and in bits 2 to 0 the first
// error since it was last read. `irq` rises when a started record ends, and falls at the next write. To seal:
//
//   07 01 | 01 key | 06 00 02 00 20 | 02 nonce | 04 data | 03 text | 10 | F0 until it gives 01 00 | 20 | 21
//
// Inputs last from one record to the next, so write a new nonce for each record that is sealed. New lengths need new
// text and associated data. A key that is cut short leaves its slot empty.
//
// A command that writes takes effect when the chip select rises, and only after exactly its number of bytes. Any error
// discards the result and all inputs but the keys, so a record never starts on bytes that an earlier one left behind.
`default_nettype none

module gcm_spi_commands (
    input  wire        clk,
    input  wire        rst,
    output wire        wipe,
    output wire        irq,

    input  wire        received,
    input  wire [7:0]  in,
    output reg  [7:0]  out,
    input  wire        ended,
    input  wire        mid_byte,

    output reg  [2:0]  op,
    output reg  [1:0]  slot,
    output wire        discard,
    output reg         key_write,
    output reg  [31:0] word,
    output reg  [95:0] nonce,
    output wire [9:0]  aad_bytes,
    output wire [9:0]  text_bytes,
    output wire [5:0]  text_blocks,
    input  wire        idle,
    input  wire        locked,
    input  wire        done,
    input  wire [2:0]  core_error,

    output wire [8:0]  address,
    output wire [1:0]  write,
    input  wire [15:0] read_digit
);
    `include "gcm.vh"

    localparam [3:0] NONE = 4'd0, WRITE_KEY = 4'd1, WRITE_NONCE = 4'd2, WRITE_TEXT = 4'd3, WRITE_AAD = 4'd4,
                     WRITE_TAG = 4'd5, SET_LENGTHS = 4'd6, SELECT_KEY = 4'd7, START_SEAL = 4'd8, START_OPEN = 4'd9,
                     WIPE = 4'd10, REFUSED = 4'd11, READ_TEXT = 4'd12, READ_TAG = 4'd13, READ_STATUS = 4'd14,
                     READ_IDENTITY = 4'd15;

    reg [3:0] command, named;
    reg       fresh;  // `command` was set in the last cycle
    reg [5:0] base;
    reg [9:0] count;  // of bytes after the command
    reg [9:0] size;
    reg [2:0] error, fault;
    reg       has_nonce, has_text, has_aad, has_tag, started;
    wire      too_long;

    always @* begin
        case (in)
            8'h01:   named = WRITE_KEY;
            8'h02:   named = WRITE_NONCE;
            8'h03:   named = WRITE_TEXT;
            8'h04:   named = WRITE_AAD;
            8'h05:   named = WRITE_TAG;
            8'h06:   named = SET_LENGTHS;
            8'h07:   named = SELECT_KEY;
            8'h10:   named = START_SEAL;
            8'h11:   named = START_OPEN;
            8'h20:   named = READ_TEXT;
            8'h21:   named = READ_TAG;
            8'h30:   named = WIPE;
            8'hf0:   named = READ_STATUS;
            8'hf1:   named = READ_IDENTITY;
            default: named = REFUSED;
        endcase

        case (command)
            WRITE_KEY:             size = 10'd32;
            WRITE_NONCE:           size = 10'd12;
            WRITE_TEXT, READ_TEXT: size = text_bytes;
            WRITE_AAD:             size = aad_bytes;
            WRITE_TAG, READ_TAG:   size = 10'd16;
            SET_LENGTHS:           size = 10'd4;
            READ_IDENTITY:         size = 10'd4;
            READ_STATUS:           size = 10'd2;
            SELECT_KEY:            size = 10'd1;
            default:               size = 10'd0;
        endcase

        base = command == WRITE_AAD ? text_blocks : command == WRITE_TAG || command == READ_TAG ? TAG_BLOCK : 6'd0;
    end

    wire reading = command >= READ_TEXT;
    wire writing = !reading && command != NONE && command != REFUSED;
    wire starting = command == START_SEAL || command == START_OPEN;
    wire full = count == size;
    wire payload = received && command != NONE && !full;
    wire busy = !idle || op != OP_NONE || core_error != ERROR_NONE;
    wire complete = has_nonce && (has_text || text_bytes == 10'd0) && (has_aad || aad_bytes == 10'd0) &&
                    (has_tag || command == START_SEAL);

    always @* begin
        fault = ERROR_NONE;
        if (fresh && command == REFUSED) fault = ERROR_COMMAND;
        if (fresh && writing && command != WIPE && locked) fault = ERROR_BUSY;
        if (received && writing && full) fault = ERROR_FRAMING;
        if (ended && command == SET_LENGTHS && too_long) fault = ERROR_TOO_LONG;
        if (ended && command == SELECT_KEY && word[7:2] != 6'd0) fault = ERROR_NO_KEY;
        if (ended && starting && !complete) fault = ERROR_INCOMPLETE;
        if (ended && (mid_byte || (writing && !full))) fault = ERROR_FRAMING;
    end

    wire refused = fault != ERROR_NONE;
    wire failed = refused || core_error != ERROR_NONE;
    wire commit = ended && !refused;
    wire set_lengths = commit && command == SET_LENGTHS;

    gcm_lengths lengths (
        .clk(clk), .rst(rst), .write(set_lengths), .new_aad_bytes(word[31:16]), .new_text_bytes(word[15:0]),
        .too_long(too_long), .aad_bytes(aad_bytes), .text_bytes(text_bytes), .text_blocks(text_blocks)
    );

    // The status that a host has begun to read stays as it is, so that no error is cleared unseen.
    reg [3:0] status;

    always @(posedge clk) begin
        fresh <= received && command == NONE;
        if (received && command == NONE) command <= named;
        if (refused) command <= REFUSED;
        if (ended) command <= NONE;

        if (payload) begin
            count <= count + 10'd1;
            word <= {word[23:0], in};
            if (command == WRITE_NONCE) nonce <= {nonce[87:0], in};
        end
        if (command == NONE) {count, word} <= 0;
        key_write <= payload && command == WRITE_KEY && count[1:0] == 2'd3;

        // An op waits here while the core expands a key.
        if (idle) op <= OP_NONE;
        if (fresh && command == WRITE_KEY && !refused) op <= OP_NEW_KEY;
        if (commit)
            case (command)
                WRITE_KEY:   op <= OP_LOAD_KEY;
                WRITE_NONCE: has_nonce <= 1'b1;
                WRITE_TEXT:  has_text <= 1'b1;
                WRITE_AAD:   has_aad <= 1'b1;
                WRITE_TAG:   has_tag <= 1'b1;
                SET_LENGTHS: {has_text, has_aad} <= 2'b00;
                SELECT_KEY:  slot <= word[1:0];
                START_SEAL:  op <= OP_SEAL;
                START_OPEN:  op <= OP_OPEN;
                default: ;
            endcase
        if (failed) {has_nonce, has_text, has_aad, has_tag} <= 0;

        if (fresh && writing) started <= 1'b0;
        if (ended && starting) started <= 1'b1;

        if (fresh) status <= {busy, error};
        if (payload && command == READ_STATUS && count[0] && status[2:0] != ERROR_NONE) error <= ERROR_NONE;
        if (error == ERROR_NONE) error <= refused ? fault : core_error;

        if (rst) begin
            {fresh, key_write, slot, nonce, has_nonce, has_text, has_aad, has_tag, started, status} <= 0;
            command <= NONE;
            op <= OP_NONE;
            error <= ERROR_NONE;
        end
    end

    always @* begin
        case (command)
            READ_TEXT, READ_TAG: out = count[0] ? read_digit[7:0] : read_digit[15:8];
            READ_STATUS:         out = count[0] ? {status[3], 4'b0, status[2:0]} : {7'b0, done && !status[3]};
            READ_IDENTITY:       out = IDENTITY[{~count[1:0], 3'b0} +: 8];
            default:             out = 8'b0;
        endcase
        if (full) out = 8'b0;
    end

    wire to_buffer = payload && (command == WRITE_TEXT || command == WRITE_AAD || command == WRITE_TAG);

    assign address = {base + count[9:4], count[3:1]};
    assign write = {to_buffer && !count[0], to_buffer && count[0]};
    assign discard = refused || set_lengths;
    assign wipe = commit && command == WIPE;
    assign irq = started && !busy;
endmodule
