"""The chips, described in MyHDL."""
