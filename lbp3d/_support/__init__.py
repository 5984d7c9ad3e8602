"""What any program needs: compiling kernels, threads and Dask, atomic files, HDF5 and ONNX."""
