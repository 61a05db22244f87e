"""Analogue simulation with ngspice and the foundry's device models."""
