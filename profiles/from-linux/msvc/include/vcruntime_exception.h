// On MSVC's ABI, libc++ takes the basic exception classes from the C runtime.
#pragma once

#include <corecrt.h>

#define _HAS_EXCEPTIONS 1

struct __std_exception_data {
  const char* text;
  bool owned;
};

extern "C" void __std_exception_copy(const __std_exception_data* from, __std_exception_data* to);
extern "C" void __std_exception_destroy(__std_exception_data* data);

namespace std {

class exception {
 public:
  exception() noexcept {}
  // The second argument says that the text outlives the exception.
  exception(const char* text, int) noexcept : data_{text, false} {}
  explicit exception(const char* text) noexcept { copy({text, true}); }
  exception(const exception& other) noexcept { copy(other.data_); }
  virtual ~exception() noexcept { __std_exception_destroy(&data_); }

  exception& operator=(const exception& other) noexcept {
    if (this == &other) return *this;
    __std_exception_destroy(&data_);
    copy(other.data_);
    return *this;
  }

  virtual const char* what() const { return data_.text ? data_.text : "Unknown exception"; }

 private:
  void copy(const __std_exception_data& from) noexcept { __std_exception_copy(&from, &data_); }

  __std_exception_data data_{};
};

class bad_exception : public exception {
 public:
  bad_exception() noexcept : exception("bad exception", 1) {}
};

class bad_alloc : public exception {
 public:
  bad_alloc() noexcept : exception("bad allocation", 1) {}
};

class bad_array_new_length : public bad_alloc {};

}  // namespace std
