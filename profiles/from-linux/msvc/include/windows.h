#pragma once

#include <corecrt.h>

// Wine declares this intrinsic with other types than Clang has for it.
#define _InterlockedCompareExchange128 wine_InterlockedCompareExchange128
#include_next <windows.h>
#undef _InterlockedCompareExchange128

// Wine's macro takes the place of a member of FILE_DISPOSITION_INFO.
#undef DeleteFile
#define SYMBOLIC_LINK_FLAG_ALLOW_UNPRIVILEGED_CREATE 2

// Wine has the function, and does not declare it.
EXTERN_C WINBASEAPI BOOL WINAPI GetSystemTimes(FILETIME* idle, FILETIME* kernel, FILETIME* user);
