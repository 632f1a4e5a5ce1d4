"""Fast, accurate text classification on ordinary CPUs."""

import sys

import lazy_loader

from fasttextcat._storage.moved import MovedModules

__version__ = "0.2.0"

# __init__.pyi lists the public names. Each module is imported when one of its names is first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

sys.meta_path.append(MovedModules())
