// Each header of this folder adds to Wine's what Microsoft's has and libc++ or oneDNN needs.
#pragma once

#include_next <corecrt.h>

#ifdef __cplusplus
// Otherwise Wine's WCHAR is unsigned short.
#define WINE_UNICODE_NATIVE

struct tm;

extern "C" {
_ACRTIMP int ___mb_cur_max_func();
_ACRTIMP int ___mb_cur_max_l_func(_locale_t);
_ACRTIMP const unsigned short* __pctype_func();
_ACRTIMP int* __sys_nerr();
_ACRTIMP int _isdigit_l(int, _locale_t);
_ACRTIMP int _islower_l(int, _locale_t);
_ACRTIMP int _isupper_l(int, _locale_t);
_ACRTIMP int _iswcntrl_l(wint_t, _locale_t);
_ACRTIMP int _iswxdigit_l(wint_t, _locale_t);
_ACRTIMP int _isxdigit_l(int, _locale_t);
_ACRTIMP size_t _strftime_l(char*, size_t, const char*, const tm*, _locale_t);
_ACRTIMP double _strtod_l(const char*, char**, _locale_t);
_ACRTIMP float _strtof_l(const char*, char**, _locale_t);
_ACRTIMP errno_t wcrtomb_s(size_t*, char*, size_t, wchar_t, int*);
_ACRTIMP double wcstod(const wchar_t*, wchar_t**);
inline long double wcstold(const wchar_t* text, wchar_t** end) { return wcstod(text, end); }
}

#define MB_CUR_MAX ___mb_cur_max_func()
#define _sys_nerr (*__sys_nerr())
#endif
