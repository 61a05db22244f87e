"""Brings in functions and models that were made elsewhere."""
