"""A macro behind the pins of a Tiny Tapeout tile."""
