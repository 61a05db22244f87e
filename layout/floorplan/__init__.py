"""The floor on which cells are placed: its rows, channels, taps and supplies."""
