"""Keras networks and their training."""
