from .descriptors import descriptor_image as descriptor_image
from .descriptors import regional_histograms as regional_histograms
from .errors import InputError as InputError
from .errors import NoFaceError as NoFaceError
from .face.normalize import find_faces as find_faces
from .face.normalize import normalize as normalize
from .face.surface import Face as Face
from .geometry.camera import Camera as Camera
from .live.tracker import Tracker as Tracker
from .matching.calibrate import calibrate as calibrate
from .matching.describer import fuse_frames as fuse_frames
from .matching.embedding import embed as embed
from .matching.gallery import Gallery as Gallery
from .matching.verification import verify as verify
from .model import Model as Model
from .readers import read_scan as read_scan
from .readers.recordings import open_source as open_source
from .recipe import Recipe as Recipe
from .scan import Scan as Scan
from .store.reader import Store as Store
from .streams import register_descriptor as register_descriptor

__version__: str
