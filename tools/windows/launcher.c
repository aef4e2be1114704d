/* A program to double-click or type. It runs the Python beside it with ARGUMENTS, and then with its own arguments. */
#include <windows.h>

#include <shlwapi.h>
#include <stdio.h>

#define LONGEST 32768

/* Python gets Ctrl-C too, and this waits until it has tidied up. */
static BOOL WINAPI wait_for_python(DWORD event) {
    if (event >= CTRL_CLOSE_EVENT) Sleep(5000);
    return TRUE;
}

/* A window that opened for this program alone would vanish with the reason in it. */
static int finish(DWORD status) {
    DWORD sharers[2], mode;
    const DWORD interrupted = 130;
    if (status != 0 && status != interrupted && GetConsoleProcessList(sharers, 2) == 1 &&
        GetConsoleMode(GetStdHandle(STD_INPUT_HANDLE), &mode)) {
        fputs("\nPress Enter to close this window.", stderr);
        getchar();
    }
    return (int)status;
}

int wmain(void) {
    static wchar_t folder[LONGEST], command[3 * LONGEST];
    STARTUPINFOW startup = {.cb = sizeof startup};
    PROCESS_INFORMATION python;
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {0};
    DWORD status = 1;

    GetModuleFileNameW(NULL, folder, LONGEST);
    *PathFindFileNameW(folder) = 0;
    swprintf(command, ARRAYSIZE(command), L"\"%lspython\\python.exe\" -X utf8 %ls %ls", folder, L"" ARGUMENTS,
             PathGetArgsW(GetCommandLineW()));

    /* Whoever ends this process ends Python too. A browser that Python opens stays. */
    HANDLE job = CreateJobObjectW(NULL, NULL);
    limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK;
    SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits);
    SetConsoleCtrlHandler(wait_for_python, TRUE);

    if (!CreateProcessW(NULL, command, NULL, NULL, TRUE, 0, NULL, NULL, &startup, &python)) {
        fputs("mavsec: the folder \"python\" is not beside this program; unpack the whole zip with Extract All\n", stderr);
        return finish(status);
    }
    AssignProcessToJobObject(job, python.hProcess);
    WaitForSingleObject(python.hProcess, INFINITE);
    GetExitCodeProcess(python.hProcess, &status);
    return finish(status);
}
