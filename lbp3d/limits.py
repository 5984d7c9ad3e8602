"""The stated limits on input. Each lies well above real use; past it, input is refused at once."""

MAX_PIXELS = 4096 * 4096  # of a depth frame
MAX_COLOR_PIXELS = 8192 * 8192  # of a photograph or texture
MAX_POINTS = 4096 * 4096  # of a cloud or mesh
MAX_TRIANGLES = 2 * MAX_POINTS
MAX_SCAN_BYTES = 512 * 2**20  # of a scan file
MAX_EXPANDED_BYTES = 128 * 2**20  # of a gzipped scan, a compressed PCD or a .npz file, once expanded
MAX_NUMBERS = 2**26  # in a scan written as text, or in a GLB, EXR or MATLAB file
MAX_SIDECAR_BYTES = 2**20  # of a camera or landmark file
MAX_RADIUS = 256  # of a descriptor's circle, in pixels
MAX_DESCRIPTOR_SIDE = 65_536  # of an image given to `descriptor_image`
MAX_DESCRIPTOR_PIXELS = 2**31  # of a whole stack given to it
MAX_LIST_BYTES = 256 * 2**20  # of a manifest, a table of identities or a list of pairs
MAX_EVALUATED_PAIRS = 10**8  # probes × gallery people in one evaluation
MAX_NAME_BYTES = 255  # of a person's name in a gallery, as UTF-8
MAX_CLIP_FRAMES = 1000  # fused into one face by enroll or identify
MAX_EMBEDDER_BYTES = 2**30  # of a user's ONNX colour embedder
MAX_EMBEDDER_SIDE = 1024  # of the picture that it takes
MAX_EMBEDDER_FEATURES = 8192  # of the vector that it gives
MAX_MODEL_IMAGE_SIDE = 1024  # of the images that a model file may ask for
MAX_VRML_WORDS = 200_000  # nodes and fields of a VRML file, apart from its lists of numbers
MAX_FACE_MODEL_BYTES = 500_000_000  # of a morphable model, once expanded
