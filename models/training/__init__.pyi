from .api import finetune as finetune
from .api import train as train
