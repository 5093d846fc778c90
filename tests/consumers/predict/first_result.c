// Classifies one image with the ResNet in this folder, and prints the class and the peak memory.
#include <string.h>

#include "files.h"

enum { kPixels = 3 * 224 * 224, kClasses = 1000 };

int main(void) {
  static float image[kPixels], scores[kClasses];
  for (int i = 0; i < kPixels; ++i) image[i] = (float)(i % 224 / 16 % 2);
  const char* key = "image";
  const uint32_t ends[] = {0, 4}, shape[] = {1, 3, 224, 224};
  int size = 0;
  char* symbol = read_file("model-symbol.json", &size);
  char* params = read_file("model-0000.params", &size);
  PredictorHandle predictor = NULL;
  must(MXPredCreate(symbol, params, size, 1, 0, 1, &key, ends, shape, &predictor));
  free(symbol);
  free(params);
  must(MXPredSetInput(predictor, key, image, kPixels));
  must(MXPredForward(predictor));
  must(MXPredGetOutput(predictor, 0, scores, kClasses));
  int best = 0;
  for (int i = 0; i < kClasses; ++i) best = scores[i] > scores[best] ? i : best;
  printf("class: %d\n", best);
  // Not getrusage, whose peak is handed down from the parent.
  FILE* status = fopen("/proc/self/status", "r");
  for (char line[256]; status != NULL && fgets(line, sizeof line, status) != NULL;) {
    if (strncmp(line, "VmHWM:", 6) == 0) fputs(line, stdout);
  }
  if (status != NULL) fclose(status);
  must(MXPredFree(predictor));
  leave_at_once();
}
