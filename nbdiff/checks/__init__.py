"""Checks that produce their own comparisons: gradients, consistency and seed sweeps."""
