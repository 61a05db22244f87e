"""Learns scanning networks, whose terms are counted over all the positions of a window."""
