"""The page's password, and the one-time code that stands in for it until there is one.

`folder` is the page's own: `default_folder(config)`, unless the page runs with --state. A running page follows every
change at once.
"""

from mavsec.operations.access import (
    default_folder,
    has_password,
    new_code,
    set_password,
    stored_code,
    validate_password,
)

__all__ = ["default_folder", "has_password", "new_code", "set_password", "stored_code", "validate_password"]
