"""Cameras, rotations and rendering."""
