"""Access lists, in the text form that Windows calls SDDL."""

import ctypes
import functools
import re
import sys
from ctypes import wintypes
from pathlib import Path

from mavsec.system.windows import api

assert sys.platform == "win32"

_TOKEN_QUERY, _TOKEN_USER, _DACL, _REVISION = 8, 1, 4, 1
_LIKE_ROOT = {"SY", "BA", "LA", "OW"}
"""The system, administrators, the first administrator, and whoever owns the file."""


@functools.cache
def owner_only() -> api.SecurityAttributes:
    """For a new file or folder that only this user and the system can open, whatever its parent allows."""
    descriptor = wintypes.LPVOID()
    api.advapi32.ConvertStringSecurityDescriptorToSecurityDescriptorW(
        f"D:P(A;OICI;FA;;;{_user()})(A;OICI;FA;;;SY)", _REVISION, ctypes.byref(descriptor), None
    )
    return api.SecurityAttributes(ctypes.sizeof(api.SecurityAttributes), descriptor, False)


def is_private(path: str | Path) -> bool:
    descriptor, text = ctypes.create_string_buffer(1 << 17), wintypes.LPWSTR()
    api.advapi32.GetFileSecurityW(str(path), _DACL, descriptor, len(descriptor), ctypes.byref(wintypes.DWORD()))
    api.advapi32.ConvertSecurityDescriptorToStringSecurityDescriptorW(
        descriptor, _REVISION, _DACL, ctypes.byref(text), None
    )
    allowed = set(re.findall(r"\(A;[^)]*;([^;)]+)\)", _taken(text)))
    return bool(allowed) and allowed <= {_user(), *_LIKE_ROOT}  # FAT has no list, and so admits everyone


@functools.cache
def _user() -> str:
    token, record, text = wintypes.HANDLE(), (wintypes.LPVOID * 32)(), wintypes.LPWSTR()
    api.advapi32.OpenProcessToken(api.THIS_PROCESS, _TOKEN_QUERY, ctypes.byref(token))
    try:
        api.advapi32.GetTokenInformation(
            token, _TOKEN_USER, record, ctypes.sizeof(record), ctypes.byref(wintypes.DWORD())
        )
    finally:
        api.kernel32.CloseHandle(token)
    api.advapi32.ConvertSidToStringSidW(record[0], ctypes.byref(text))
    return _taken(text)


def _taken(text: wintypes.LPWSTR) -> str:
    value = text.value or ""
    api.kernel32.LocalFree(text)
    return value
