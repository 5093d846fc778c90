#pragma once

#include_next <string.h>

static inline size_t strnlen_s(const char* text, size_t limit) {
  return text ? strnlen(text, limit) : 0;
}
