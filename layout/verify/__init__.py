"""Reads a GDS file back, and judges it: design rules, extraction and LVS."""
