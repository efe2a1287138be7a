"""Electre Tri."""
