"""A medium, which is one radio: framing, turns, pacing and duty cycle."""
