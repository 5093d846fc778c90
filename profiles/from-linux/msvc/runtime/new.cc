// The operators new and delete. C programs need them too, for MKL's static TBB layer.
#include <malloc.h>
#include <new.h>

using std::align_val_t;
using std::nothrow_t;

namespace {

void* or_throw(void* memory) {
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

}  // namespace

#define DEFINE_OPERATORS(NEW, DELETE)                                                         \
  void* operator NEW(size_t size, const nothrow_t&) noexcept { return malloc(size); }         \
  void* operator NEW(size_t size, align_val_t to, const nothrow_t&) noexcept {                \
    return _aligned_malloc(size, static_cast<size_t>(to));                                    \
  }                                                                                           \
  void* operator NEW(size_t size) { return or_throw(malloc(size)); }                          \
  void* operator NEW(size_t size, align_val_t to) {                                           \
    return or_throw(operator NEW(size, to, nothrow_t()));                                     \
  }                                                                                           \
  void operator DELETE(void* memory) noexcept { free(memory); }                               \
  void operator DELETE(void* memory, size_t) noexcept { free(memory); }                       \
  void operator DELETE(void* memory, const nothrow_t&) noexcept { free(memory); }             \
  void operator DELETE(void* memory, align_val_t) noexcept { _aligned_free(memory); }         \
  void operator DELETE(void* memory, size_t, align_val_t) noexcept { _aligned_free(memory); } \
  void operator DELETE(void* memory, align_val_t, const nothrow_t&) noexcept {                \
    _aligned_free(memory);                                                                    \
  }

DEFINE_OPERATORS(new, delete)
DEFINE_OPERATORS(new[], delete[])
