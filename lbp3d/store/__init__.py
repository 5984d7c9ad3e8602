"""Stores: the images of a dataset in one HDF5 file."""
