from .errors import WarmerError as WarmerError
