"""A mark on an open file that tells other processes that it is in use, and that ends when its holder does."""

import sys

if sys.platform == "win32":
    import msvcrt
else:
    import fcntl


def claim(descriptor: int) -> bool:
    """Call it straight after opening. False if another has the file, or the disk has no locks."""
    try:
        if sys.platform == "win32":
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        return False
    return True
