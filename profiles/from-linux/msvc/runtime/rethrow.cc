// Wine rethrows the very object that an exception_ptr owns, and unwinding then frees it before it
// is caught. Microsoft's runtime throws a copy, and so does this. The copy's memory is never freed.
#include <windows.h>

// As Wine's msvcp140.dll has it.
struct ExceptionPtr {
  EXCEPTION_RECORD* record;
  long* references;
};

void __ExceptionPtrCopyException(void* pointer, const void* object, const void* type);

[[noreturn]] static void rethrow_a_copy(const void* pointer) {
  const EXCEPTION_RECORD* record = static_cast<const ExceptionPtr*>(pointer)->record;
  ExceptionPtr copy{};
  __ExceptionPtrCopyException(&copy, reinterpret_cast<void*>(record->ExceptionInformation[1]),
                              reinterpret_cast<void*>(record->ExceptionInformation[2]));
  record = copy.record;
  RaiseException(record->ExceptionCode, record->ExceptionFlags, record->NumberParameters,
                 record->ExceptionInformation);
  __builtin_trap();
}

// libc++ declares the function as imported, and so calls it through this pointer.
extern const auto kRethrow __asm__("__imp_?__ExceptionPtrRethrow@@YAXPEBX@Z") = &rethrow_a_copy;
