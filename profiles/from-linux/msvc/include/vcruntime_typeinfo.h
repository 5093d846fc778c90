// std::type_info as the compiler lays it out, on the functions of vcruntime140.dll.
#pragma once

#include <vcruntime_exception.h>

struct __std_type_info_data {
  const char* undecorated;
  const char decorated[1];
};

// The head of a Windows SLIST, which holds the names that have been undecorated.
struct alignas(16) __type_info_node {
  void* head[2];
};
inline __type_info_node __type_info_root_node;

extern "C" {
int __std_type_info_compare(const __std_type_info_data*, const __std_type_info_data*);
size_t __std_type_info_hash(const __std_type_info_data*);
const char* __std_type_info_name(__std_type_info_data*, __type_info_node*);
}

class type_info {
 public:
  type_info(const type_info&) = delete;
  virtual ~type_info() noexcept;

  bool operator==(const type_info& other) const noexcept { return compare(other) == 0; }
  bool operator!=(const type_info& other) const noexcept { return compare(other) != 0; }
  bool before(const type_info& other) const noexcept { return compare(other) < 0; }
  size_t hash_code() const noexcept { return __std_type_info_hash(&data_); }
  const char* name() const noexcept { return __std_type_info_name(&data_, &__type_info_root_node); }

 private:
  int compare(const type_info& other) const noexcept {
    return __std_type_info_compare(&data_, &other.data_);
  }

  mutable __std_type_info_data data_;
};

namespace std {

using ::type_info;

class bad_cast : public exception {
 public:
  bad_cast() noexcept : exception("bad cast", 1) {}
};

class bad_typeid : public exception {
 public:
  bad_typeid() noexcept : exception("bad typeid", 1) {}
};

}  // namespace std
