"""Reads a GDS file back, and judges it: design rules and LVS."""
