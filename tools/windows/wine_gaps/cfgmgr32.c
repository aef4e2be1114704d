/* pyserial's list of ports needs these three of Windows. Wine 8 has the first two, in setupapi. */
#include <windows.h>

__asm__(".section .drectve\n"
        ".ascii \" -export:CM_Get_Parent=setupapi.CM_Get_Parent\"\n"
        ".ascii \" -export:CM_Get_Device_IDW=setupapi.CM_Get_Device_IDW\"\n"
        ".text");

__declspec(dllexport) DWORD WINAPI CM_MapCrToWin32Err(DWORD result, DWORD otherwise) { return result ? otherwise : 0; }
