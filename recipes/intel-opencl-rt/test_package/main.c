// Compiles a kernel for the processor, and runs it.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>

enum { N = 256, PLATFORMS = 16 };

static cl_device_id processor(void) {
  cl_platform_id platforms[PLATFORMS];
  cl_uint count = 0;
  cl_device_id device = NULL;
  clGetPlatformIDs(PLATFORMS, platforms, &count);
  for (cl_uint i = 0; i < count && i < PLATFORMS && !device; ++i) {
    clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_CPU, 1, &device, NULL);
  }
  return device;
}

int main(void) {
  cl_device_id device = processor();
  if (!device) {
    puts("OpenCL has no device for the processor");
    return 1;
  }
  char name[256] = "";
  clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL);
  printf("device: %s\n", name);

  const char* source =
      "kernel void square(global int* y) { int i = get_global_id(0); y[i] = i * i; }";
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  int right = clBuildProgram(program, 1, &device, "", NULL, NULL) == CL_SUCCESS;
  cl_kernel kernel = clCreateKernel(program, "square", NULL);
  cl_int y[N] = {0};
  cl_mem buffer = clCreateBuffer(context, CL_MEM_WRITE_ONLY, sizeof y, NULL, NULL);
  const size_t size = N;
  clSetKernelArg(kernel, 0, sizeof(cl_mem), (const void*)&buffer);
  clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &size, NULL, 0, NULL, NULL);
  clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof y, y, 0, NULL, NULL);
  for (int i = 0; i < N; ++i) right &= y[i] == i * i;
  puts(right ? "opencl test passed" : "opencl test failed");
  return !right;
}
