#pragma once

#include <mxnet/c_predict_api.h>
#include <stdio.h>
#include <stdlib.h>

static void must(int status) {
  if (status == 0) return;
  printf("failed: %s\n", MXGetLastError());
  exit(1);
}

// Now and then, stock aborts in the destructors that run at exit.
static inline void leave_at_once(void) { _Exit(fflush(stdout) == 0 ? 0 : 2); }

// With a zero after its last byte.
static char* read_file(const char* name, int* size) {
  FILE* file = fopen(name, "rb");
  if (file == NULL || fseek(file, 0, SEEK_END) != 0) exit(2);
  *size = (int)ftell(file);
  char* bytes = calloc((size_t)*size + 1, 1);
  if (bytes == NULL || fseek(file, 0, SEEK_SET) != 0 ||
      fread(bytes, 1, (size_t)*size, file) != (size_t)*size)
    exit(2);
  fclose(file);
  return bytes;
}
