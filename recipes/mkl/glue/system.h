// The little that the glue needs of its system, declared here so that no header is needed.
#ifndef MKL_GLUE_SYSTEM_H
#define MKL_GLUE_SYSTEM_H

#ifdef _WIN32

void* GetStdHandle(unsigned long which);
int WriteFile(void* file, const void* data, unsigned long size, unsigned long* done, void* async);
void ExitProcess(unsigned status);

static inline void say_bytes(const char* text, unsigned long size) {
  WriteFile(GetStdHandle((unsigned long)-12), text, size, &size, 0);
}
#define EXIT ExitProcess

#else

enum { RTLD_LAZY = 1, RTLD_NOLOAD = 4, RTLD_GLOBAL = 0x100, RTLD_NODELETE = 0x1000 };
void* dlopen(const char* file, int mode);
void* dlsym(void* library, const char* name);
struct place {
  const char* file;
  void* others[3];
};
int dladdr(const void* address, struct place* place);
char* strstr(const char* text, const char* part);
long write(int file, const void* data, unsigned long size);
void _exit(int status);  // NOLINT(bugprone-reserved-identifier)
const char* gnu_get_libc_version(void);

static inline void say_bytes(const char* text, unsigned long size) { write(2, text, size); }
#define EXIT _exit

// Makes the linker keep the library that defines a symbol, under --as-needed too. It is used in
// constructors, which every linker keeps under --gc-sections.
#define KEEP(symbol) __asm__ volatile("" : : "r"(symbol))

// On musl the link fails, and the error shows this function's name as the explanation.
__attribute__((constructor)) static void mkl_needs_glibc_not_musl(void) {
  KEEP(gnu_get_libc_version);
}

// Keep the runtime loaded after dlclose, since its threads outlive the plugin that started them.
__attribute__((constructor)) static void pin_the_runtime(void) {
#ifdef THREADING_GNU
  dlopen("libgomp.so.1", RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
#elif defined(THREADING_INTEL)
  dlopen("libiomp5.so", RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
#elif defined(THREADING_TBB)
  dlopen("libtbb.so.12", RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
#endif
}

double log(double x);
int omp_get_max_threads(void);
int TBB_runtime_interface_version(void);

// MKL's shared layers have no DT_NEEDED for libm or their OpenMP runtime, and no RPATH to TBB.
static inline void keep_the_runtime(void) {
  KEEP(log);
#if defined(THREADING_GNU) || defined(THREADING_INTEL)
  KEEP(omp_get_max_threads);
#elif defined(THREADING_TBB)
  KEEP(TBB_runtime_interface_version);
#endif
}

#endif

// The values of mkl_service.h.
enum { LP64 = 0, ILP64 = 1, GNU_CALLS = 2 };
enum { INTEL = 0, SEQUENTIAL = 1, GNU = 3, TBB = 4 };

#define QUOTED(name) #name
#define NAME(macro) QUOTED(macro)
#define SAME_WIDTH \
  "Build both with one -o 'mkl/*:interface=...', or this one with -o 'mkl/*:shared=False'."
#define SAY(text) say_bytes("mkl: " text "\n", sizeof("mkl: " text "\n") - 1)
// With the status of MKL's own fatal errors.
#define STOP(text) (SAY(text), EXIT(2))

#endif
