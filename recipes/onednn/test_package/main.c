// In C, so that it shows that the package brings all that its C++ code needs.
#include <dnnl.h>
#include <oneapi/dnnl/dnnl_config.h>
#include <oneapi/dnnl/dnnl_version.h>
#include <stdio.h>
#include <string.h>
#if ASKED_UKERNEL
#include <oneapi/dnnl/dnnl_ukernel.h>
#endif

enum { N = 64 };
static float a[N * N];
static float b[N * N];
static float c[N * N];

static int is_product(void) {
  int right = 1;
  for (int i = 0; i < N * N; ++i) {
    right &= c[i] == N * a[i] * b[i];
    c[i] = -1;
  }
  return right;
}

// Each of these computes c = a b, and returns the first status that is not success.

// `memory` has the source, the weights and the destination.
static dnnl_status_t execute(dnnl_engine_t engine, dnnl_primitive_desc_t plan,
                             const dnnl_memory_t memory[3]) {
  const dnnl_exec_arg_t arguments[] = {
      {DNNL_ARG_SRC, memory[0]}, {DNNL_ARG_WEIGHTS, memory[1]}, {DNNL_ARG_DST, memory[2]}};
  dnnl_primitive_t primitive = NULL;
  dnnl_stream_t stream = NULL;
  dnnl_status_t status = dnnl_primitive_create(&primitive, plan);
  status = status ? status : dnnl_stream_create(&stream, engine, dnnl_stream_default_flags);
  status = status ? status : dnnl_primitive_execute(primitive, stream, 3, arguments);
  return status ? status : dnnl_stream_wait(stream);
}

static dnnl_status_t matmul(dnnl_engine_t engine) {
  const dnnl_dims_t dims = {N, N};
  dnnl_primitive_desc_t plan = NULL;
#if DNNL_VERSION_MAJOR >= 3
  dnnl_memory_desc_t square = NULL;
  dnnl_memory_desc_create_with_tag(&square, 2, dims, dnnl_f32, dnnl_ab);
  dnnl_status_t status =
      dnnl_matmul_primitive_desc_create(&plan, engine, square, square, NULL, square, NULL);
#else
  dnnl_memory_desc_t layout;
  const dnnl_memory_desc_t* square = &layout;
  dnnl_matmul_desc_t operation;
  dnnl_memory_desc_init_by_tag(&layout, 2, dims, dnnl_f32, dnnl_ab);
  dnnl_matmul_desc_init(&operation, square, square, NULL, square);
  dnnl_status_t status = dnnl_primitive_desc_create(&plan, &operation, NULL, engine, NULL);
#endif
  dnnl_memory_t memory[3] = {NULL};
  float* const data[] = {a, b, c};
  for (int i = 0; i < 3; ++i) {
    status = status ? status : dnnl_memory_create(&memory[i], square, engine, data[i]);
  }
  return status ? status : execute(engine, plan, memory);
}

#if ASKED_SPARSE
// All that a row of `a` holds is put into its first column, which gives the same product.
static dnnl_status_t sparse_matmul(dnnl_engine_t engine) {
  static float values[N];
  static int32_t columns[N];
  static int32_t row_starts[N + 1];
  for (int row = 0; row < N; ++row) {
    values[row] = (float)(N * row);
    row_starts[row + 1] = row + 1;
  }
  void* parts[] = {values, columns, row_starts};
  const dnnl_dims_t dims = {N, N};
  dnnl_memory_desc_t sparse = NULL;
  dnnl_memory_desc_t dense = NULL;
  dnnl_primitive_desc_t plan = NULL;
  dnnl_memory_t memory[3] = {NULL};
  dnnl_memory_desc_create_with_csr_encoding(&sparse, 2, dims, dnnl_f32, N, dnnl_s32, dnnl_s32);
  dnnl_memory_desc_create_with_tag(&dense, 2, dims, dnnl_f32, dnnl_ab);
  dnnl_status_t status =
      dnnl_matmul_primitive_desc_create(&plan, engine, sparse, dense, NULL, dense, NULL);
  status = status ? status : dnnl_memory_create_v2(&memory[0], sparse, engine, 3, parts);
  status = status ? status : dnnl_memory_create(&memory[1], dense, engine, b);
  status = status ? status : dnnl_memory_create(&memory[2], dense, engine, c);
  return status ? status : execute(engine, plan, memory);
}
#endif

#if ASKED_UKERNEL
static dnnl_status_t brgemm(void) {
  static char scratchpad[1 << 16];
  const dnnl_dim_t offsets[] = {0, 0};
  dnnl_brgemm_t kernel = NULL;
  dnnl_status_t status =
      dnnl_brgemm_create(&kernel, N, N, N, 1, N, N, N, dnnl_f32, dnnl_f32, dnnl_f32);
  status = status ? status : dnnl_brgemm_finalize(kernel);
  status = status ? status : dnnl_brgemm_generate(kernel);
  return status ? status : dnnl_brgemm_execute(kernel, a, b, offsets, c, scratchpad);
}
#endif

static int is_as_asked(const char* name, dnnl_status_t status, int asked) {
  printf("%s: %s\n", name, status == dnnl_success ? "ran" : "not in this build");
  return asked ? status == dnnl_success && is_product() : status == dnnl_unimplemented;
}

int main(void) {
  const dnnl_version_t* version = dnnl_version();
  char number[32];
  (void)snprintf(number, sizeof number, "%d.%d.%d", version->major, version->minor, version->patch);
  printf("onednn: %s\nruntime: %u\nisa: 0x%x\n", number, version->cpu_runtime,
         (unsigned)dnnl_get_effective_cpu_isa());
  int right = strcmp(number, ASKED_VERSION) == 0 && version->cpu_runtime == DNNL_CPU_RUNTIME;

  for (int i = 0; i < N * N; ++i) {
    const int row = i / N;
    a[i] = (float)row;
    b[i] = (float)(i % N);
  }
  right &= dnnl_sgemm('N', 'N', N, N, N, 1, a, N, b, N, 0, c, N) == dnnl_success && is_product();

  dnnl_engine_t engine = NULL;
  right &= dnnl_engine_create(&engine, dnnl_cpu, 0) == dnnl_success;
  right &= is_as_asked("matmul", matmul(engine), ASKED_MATMUL);
#if ASKED_SPARSE
  right &= is_as_asked("sparse matmul", sparse_matmul(engine), ASKED_MATMUL);
#endif
#if ASKED_UKERNEL
  right &= is_as_asked("ukernel", brgemm(), 1);
#endif

  puts(right ? "onednn test passed" : "onednn test failed");
  return !right;
}
