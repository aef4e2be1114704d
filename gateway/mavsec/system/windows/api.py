"""The calls of the Win32 API that Python lacks. Those that can fail raise OSError."""

import ctypes
import sys
from ctypes import wintypes
from ctypes.wintypes import BOOL, DWORD, HANDLE, LPCWSTR, LPVOID
from typing import Any

assert sys.platform == "win32"

kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)
advapi32 = ctypes.WinDLL("advapi32", use_last_error=True)

THIS_PROCESS = HANDLE(-1)
ConsoleHandler = ctypes.WINFUNCTYPE(BOOL, DWORD)


class SecurityAttributes(ctypes.Structure):
    _fields_ = (("size", DWORD), ("descriptor", LPVOID), ("inherit", BOOL))


def _checked(result: int | None, *_: Any) -> int:
    if not result or result == HANDLE(-1).value:
        raise ctypes.WinError(ctypes.get_last_error())
    return result


def _declare(function: Any, result: Any, *arguments: Any, checked: bool = True) -> None:
    function.restype, function.argtypes = result, arguments
    if checked:
        function.errcheck = _checked


_declare(kernel32.CloseHandle, BOOL, HANDLE)
_declare(kernel32.CreateDirectoryW, BOOL, LPCWSTR, LPVOID)
_declare(kernel32.CreateFileW, HANDLE, LPCWSTR, DWORD, DWORD, LPVOID, DWORD, DWORD, HANDLE)
_declare(kernel32.CreateMutexW, HANDLE, LPVOID, BOOL, LPCWSTR)
_declare(kernel32.LocalFree, LPVOID, LPVOID, checked=False)
_declare(kernel32.MoveFileExW, BOOL, LPCWSTR, LPCWSTR, DWORD)
_declare(kernel32.OpenProcess, HANDLE, DWORD, BOOL, DWORD)
_declare(kernel32.PeekNamedPipe, BOOL, HANDLE, LPVOID, DWORD, LPVOID, LPVOID, LPVOID, checked=False)
_declare(kernel32.QueryDosDeviceW, DWORD, LPCWSTR, wintypes.LPWSTR, DWORD, checked=False)
_declare(kernel32.ReleaseMutex, BOOL, HANDLE)
_declare(kernel32.SetConsoleCtrlHandler, BOOL, ConsoleHandler, BOOL)
_declare(kernel32.SetPriorityClass, BOOL, HANDLE, DWORD)
_declare(kernel32.SetProcessInformation, BOOL, HANDLE, ctypes.c_int, LPVOID, DWORD, checked=False)
_declare(kernel32.SetThreadExecutionState, DWORD, DWORD, checked=False)
_declare(kernel32.WaitForSingleObject, DWORD, HANDLE, DWORD, checked=False)
_declare(advapi32.ConvertSecurityDescriptorToStringSecurityDescriptorW, BOOL, LPVOID, DWORD, DWORD, LPVOID, LPVOID)
_declare(advapi32.ConvertSidToStringSidW, BOOL, LPVOID, LPVOID)
_declare(advapi32.ConvertStringSecurityDescriptorToSecurityDescriptorW, BOOL, LPCWSTR, DWORD, LPVOID, LPVOID)
_declare(advapi32.GetFileSecurityW, BOOL, LPCWSTR, DWORD, LPVOID, DWORD, LPVOID)
_declare(advapi32.GetTokenInformation, BOOL, HANDLE, ctypes.c_int, LPVOID, DWORD, LPVOID)
_declare(advapi32.OpenProcessToken, BOOL, HANDLE, DWORD, LPVOID)
