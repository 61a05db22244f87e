"""Simulators, test vectors and the proof."""
