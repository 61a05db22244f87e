"""Scanning networks: one AND plane that slides over a frame, and sums that add up its positions."""
