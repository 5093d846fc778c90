// Calls each function of c_predict_api.h on the network for_predictors, and prints the results.
#include "files.h"

enum { kMost = 4096 };

static const char* keys[] = {"data", "rows"};
static const uint32_t ends[] = {0, 4, 5};

static void feed(PredictorHandle predictor, uint32_t batch, bool integers) {
  static float image[kMost];
  for (int i = 0; i < kMost; ++i) image[i] = (float)((i * 37 + (int)batch) % 101) / 101;
  const float as_floats[] = {4, 0, 2};
  const int32_t as_integers[] = {1, 3, 2};
  must(MXPredSetInput(predictor, "data", image, batch * 3 * 8 * 8));
  must(MXPredSetInput(predictor, "rows", integers ? (const float*)as_integers : as_floats, batch));
}

static void show(const char* label, PredictorHandle predictor, bool integers) {
  for (uint32_t index = 0; index < 2; ++index) {
    static float values[kMost];
    uint32_t *shape = NULL, rank = 0, size = 1;
    int types[2] = {-1, -1};
    must(MXPredGetOutputShape(predictor, index, &shape, &rank));
    printf("%s %u:", label, index);
    for (uint32_t i = 0; i < rank; ++i) printf(" %u", shape[i]);
    for (uint32_t i = 0; i < rank; ++i) size *= shape[i];
    must(MXPredGetOutputType(predictor, index, types));
    must(MXPredGetOutput(predictor, index, values, size));
    printf(" %d %d", types[0], types[1]);
    for (uint32_t i = 0; i < size; ++i)
      printf(" %.7g", integers && index == 1 ? (double)((int32_t*)values)[i] : values[i]);
    puts("");
  }
}

static void predict(const char* label, PredictorHandle predictor, uint32_t batch, bool integers) {
  feed(predictor, batch, integers);
  must(MXPredForward(predictor));
  show(label, predictor, integers);
}

static void count_call(const char* name, NDArrayHandle array, void* calls) {
  if (name[0] != '\0' && array != NULL) ++*(int*)calls;
}

static void show_list(const char* file) {
  int size = 0;
  char* bytes = read_file(file, &size);
  NDListHandle list = NULL;
  uint32_t length = 0;
  must(MXNDListCreate(bytes, size, &list, &length));
  for (uint32_t i = 0; i < length; ++i) {
    const char* key = NULL;
    const float* data = NULL;
    const uint32_t* shape = NULL;
    uint32_t rank = 0;
    must(MXNDListGet(list, i, &key, &data, &shape, &rank));
    printf("array %s: %u %u %.7g\n", key + 4, rank, shape[0], data[shape[0] - 1]);
  }
  must(MXNDListFree(list));
  printf("cut list: %d\n", MXNDListCreate(bytes, size / 2, &list, &length));
  free(bytes);
}

int main(void) {
  int size = 0;
  char* symbol = read_file("model-symbol.json", &size);
  char* params = read_file("model-0000.params", &size);
  const uint32_t two[] = {2, 3, 8, 8, 2}, three[] = {3, 3, 8, 8, 3};
  PredictorHandle first = NULL, other = NULL, pair[2] = {NULL, NULL};

  must(MXPredCreate(symbol, params, size, 1, 0, 2, keys, ends, two, &first));
  predict("plain", first, 2, false);
  float room[kMost] = {0};
  must(MXPredSetInput(first, "softmax_label", room, 2));
  printf("bad key: %d\n", MXPredSetInput(first, "absent", room, 2));
  printf("bad size: %d %d\n", MXPredSetInput(first, "rows", room, 3),
         MXPredGetOutput(first, 0, room, 3));
  printf("bad index: %d %d\n", MXPredGetOutput(first, 2, room, 2), MXGetLastError()[0] != '\0');

  int calls = 0;
  must(MXPredSetMonitorCallback(first, count_call, &calls, false));
  feed(first, 2, false);
  for (int step = 0, left = 1; left != 0; ++step) must(MXPredPartialForward(first, step, &left));
  show("in steps", first, false);
  printf("monitored: %d\n", calls > 3);
  must(MXPredFree(first));

  const char* inner[] = {"relu", "rows_times"};
  must(MXPredCreatePartialOut(symbol, params, size, 1, 0, 2, keys, ends, two, 2, inner, &first));
  predict("inner", first, 2, false);
  must(MXPredReshape(2, keys, ends, three, first, &other));
  must(MXPredFree(first));
  predict("reshaped", other, 3, false);
  must(MXPredFree(other));

  const int int32 = 4;
  must(MXPredCreateEx(symbol, params, size, 1, 0, 2, keys, ends, three, 1, keys + 1, &int32,
                      &first));
  predict("typed", first, 3, true);
  must(MXPredFree(first));

  must(MXPredCreateMultiThread(symbol, params, size, 1, 0, 2, keys, ends, two, 2, pair));
  for (int i = 0; i < 2; ++i) predict(i == 0 ? "one thread" : "another", pair[i], 2, false);
  for (int i = 0; i < 2; ++i) must(MXPredFree(pair[i]));

  printf("cut file: %d\n",
         MXPredCreate(symbol, params, size / 2, 1, 0, 2, keys, ends, two, &first));
  show_list("model-0000.params");
  free(symbol);
  free(params);
#ifdef ON_STOCK
  leave_at_once();
#endif
  return 0;
}
