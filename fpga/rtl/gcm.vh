// The constants that the core shares with its front ends.
/* verilator lint_off UNUSEDPARAM */

// Each buffer has 64 blocks of 16 bytes: the text from block 0, the associated data from the next whole block, and the
// tag in the last. Any two lengths with this sum fit.
localparam [9:0] MAX_BYTES = 10'd992;
localparam [5:0] TAG_BLOCK = 6'd63;

localparam [31:0] IDENTITY = {"GCM", 8'd1};  // the last byte is the version of both front ends' protocols

localparam [2:0] OP_NONE     = 3'd0;
localparam [2:0] OP_SEAL     = 3'd1;
localparam [2:0] OP_OPEN     = 3'd2;
localparam [2:0] OP_NEW_KEY  = 3'd3;  // puts the slot out of use, and awaits eight words of key
localparam [2:0] OP_LOAD_KEY = 3'd4;  // expands those words into the slot
localparam [2:0] OP_WIPE     = 3'd5;  // the front ends make this a reset, which erases keys and buffers in 512 cycles

localparam [2:0] ERROR_NONE       = 3'd0;
localparam [2:0] ERROR_FORGED     = 3'd1;  // the tag did not verify
localparam [2:0] ERROR_NO_KEY     = 3'd2;  // the slot is empty or does not exist
localparam [2:0] ERROR_TOO_LONG   = 3'd3;
localparam [2:0] ERROR_BUSY       = 3'd4;  // a write during a record or a wipe
localparam [2:0] ERROR_COMMAND    = 3'd5;
localparam [2:0] ERROR_FRAMING    = 3'd6;  // too few or too many bytes, chip select raised in mid-byte, or a bad CRC
localparam [2:0] ERROR_INCOMPLETE = 3'd7;  // on SPI, a start before all inputs were written

// What the sequencer is reading.
localparam [1:0] PART_AAD     = 2'd0;
localparam [1:0] PART_TEXT    = 2'd1;
localparam [1:0] PART_LENGTHS = 2'd2;
localparam [1:0] PART_TAG     = 2'd3;

/* verilator lint_on UNUSEDPARAM */
