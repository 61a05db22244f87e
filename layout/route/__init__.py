"""Routes every net over a grid of tracks, by negotiating congestion."""
