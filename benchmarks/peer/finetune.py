"""finetune STORE FOLDER STEPS BASE_FOLDER"""

from peer.train import main

__all__ = ["main"]
