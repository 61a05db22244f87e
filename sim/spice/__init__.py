"""Analogue simulation with ngspice and the SKY130 device models."""
