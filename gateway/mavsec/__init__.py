"""An encrypted MAVLink gateway for serial radios."""

from mavsec.errors import MavsecError

__all__ = ["MavsecError"]
