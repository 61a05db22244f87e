"""One module for each `modpla` command."""
