"""A whole gateway on an RP2350 board: the file that is dropped on its drive. The package is internal."""
