/* The flash from 1 MiB on is the gateway's storage. */
MEMORY {
    FLASH (rx) : ORIGIN = 0x10000000, LENGTH = 1024K
    RAM (rwx) : ORIGIN = 0x20000000, LENGTH = 520K
}
ENTRY(reset)

SECTIONS {
    .vectors : { KEEP(*(.vectors)) . = ALIGN(8); } > FLASH
    .stack (NOLOAD) : { stack_bottom = .; . += 10K; stack_top = .; } > RAM
    .data : {
        data_start = .;
        *(.ram_code)
        /* The codec's inner loops. With them in flash, each frame would empty its cache of 16 KiB several times. */
        */codec/channel.c.o(.text*) */codec/number.c.o(.text*) */codec/mixer.c.o(.text*) */codec/regress.c.o(.text*)
        */codec/value.c.o(.text*) */codec/residual.c.o(.text*) */codec/range.c.o(.text*)
        *(.data*)
        . = ALIGN(8);
        data_end = .;
    } > RAM AT > FLASH
    data_image = LOADADDR(.data);
    .text : { *(.text*) *(.rodata*) } > FLASH
    .bss (NOLOAD) : { zeros_start = .; *(.bss*) *(COMMON) zeros_end = .; } > RAM AT > RAM
    /DISCARD/ : { *(.ARM.exidx*) }
}
ASSERT(ORIGIN(RAM) + LENGTH(RAM) - zeros_end >= 48K, "48 KiB of RAM must stay unused")
