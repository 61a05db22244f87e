"""Learns a network from data."""
