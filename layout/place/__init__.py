"""Places cells in rows by simulated annealing."""
