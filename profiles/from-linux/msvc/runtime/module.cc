// What Microsoft's C runtime links statically into every module.
#include "module.h"

#include <stdlib.h>

// The linker sorts sections by name, so what the compiler emits lies between each pair.
#pragma section(".CRT$XCA", read)
#pragma section(".CRT$XCZ", read)
#pragma section(".CRT$XDA", read)
#pragma section(".CRT$XDZ", read)
#pragma section(".tls", read, write)
#pragma section(".tls$ZZZ", read, write)

namespace {

__declspec(allocate(".CRT$XCA")) const Function kFirstStaticConstructor[1] = {};
__declspec(allocate(".CRT$XCZ")) const Function kLastStaticConstructor[1] = {};
__declspec(allocate(".CRT$XDA")) const Function kFirstThreadConstructor[1] = {};
__declspec(allocate(".CRT$XDZ")) const Function kLastThreadConstructor[1] = {};

struct ExitTable {
  Function* pointers[3];
} at_exit;

struct ThreadDestructor {
  Function function;
  ThreadDestructor* next;
};
__declspec(thread) ThreadDestructor* thread_destructors;

void destroy_thread() {
  while (ThreadDestructor* const latest = thread_destructors) {
    thread_destructors = latest->next;
    latest->function();
    free(latest);
  }
}

__attribute__((naked)) void jump_to_target() { __asm__("jmp *%rax"); }

}  // namespace

extern "C" {

void _initterm(const Function* first, const Function* last);
int _initialize_onexit_table(ExitTable* table);
int _register_onexit_function(ExitTable* table, Function function);
int _execute_onexit_table(ExitTable* table);
void Sleep(unsigned long milliseconds);

// Wine declares atexit as imported, so Clang would export a definition under that name.
int register_at_exit(Function function) __asm__("atexit");
int register_at_exit(Function function) { return _register_onexit_function(&at_exit, function); }

// Compiled code calls these for a thread_local that has a constructor or a destructor.
__declspec(thread) bool __tls_guard;

void __dyn_tls_on_demand_init() {
  if (__tls_guard) return;
  __tls_guard = true;
  _initterm(kFirstThreadConstructor, kLastThreadConstructor);
}

void __dyn_tls_init(void*, Reason reason, void*) {
  if (reason == kThreadAttach) __dyn_tls_on_demand_init();
  if (reason == kThreadDetach) destroy_thread();
}

int __tlregdtor(Function function) {
  auto* const entry = static_cast<ThreadDestructor*>(malloc(sizeof(ThreadDestructor)));
  if (entry == nullptr) return -1;
  *entry = {function, thread_destructors};
  thread_destructors = entry;
  return 0;
}

// The PE format's TLS directory, from which the loader sets up thread-local variables.
__declspec(allocate(".tls")) char _tls_start = 0;
__declspec(allocate(".tls$ZZZ")) char _tls_end = 0;
unsigned _tls_index;
static decltype(&__dyn_tls_init) const kTlsCallbacks[] = {__dyn_tls_init, nullptr};
struct TlsDirectory {
  char* start;
  char* end;
  unsigned* index;
  const void* callbacks;
  unsigned zero_fill;
  unsigned characteristics;
};
extern const TlsDirectory _tls_used = {&_tls_start, &_tls_end, &_tls_index, kTlsCallbacks, 0, 0};

// The guards of function-local statics. Compiled code skips one that is at or below the thread's
// epoch, and initialises the static if the header leaves the guard at kBusy.
enum { kUntouched = 0, kBusy = -1, kDone = -2 };
__declspec(thread) int _Init_thread_epoch = kDone;

void _Init_thread_header(int* guard) {
  while (__sync_val_compare_and_swap(guard, kUntouched, kBusy) == kBusy) Sleep(0);
}
void _Init_thread_footer(int* guard) { __atomic_store_n(guard, kDone, __ATOMIC_SEQ_CST); }
void _Init_thread_abort(int* guard) { __atomic_store_n(guard, kUntouched, __ATOMIC_SEQ_CST); }

// Stack cookies and control-flow guard are hardening, which a test can do without. Both hooks are
// called with live values in registers.
unsigned long long __security_cookie = 0x2B992DDFA232;
__attribute__((naked)) void __security_check_cookie() { __asm__("ret"); }
Function __guard_dispatch_icall_fptr = jump_to_target;

int _fltused;

}  // extern "C"

// Every type's RTTI points to this table of virtual functions, and nothing calls through it.
extern const Function kTypeInfoTable[1] __asm__("??_7type_info@@6B@") = {};

void construct_module() {
  _initialize_onexit_table(&at_exit);
  _initterm(kFirstStaticConstructor, kLastStaticConstructor);
  __dyn_tls_on_demand_init();
}

void destroy_module() {
  destroy_thread();
  _execute_onexit_table(&at_exit);
}
