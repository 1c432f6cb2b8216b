from .errors import WarmerError as WarmerError
from .features.registry import describe as describe
from .diffusion.diffuse import diffuse as diffuse
