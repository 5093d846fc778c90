#include "formats/replacement.h"

#include <cerrno>
#include <fstream>
#include <random>
#include <system_error>

#include "formats/source.h"

#ifndef _WIN32
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#endif

namespace mxnet::core {
namespace {

namespace fs = std::filesystem;

constexpr int kMostLinks = 40;

std::error_code error_unless(bool success) {
  return {success ? 0 : errno, std::generic_category()};
}

std::error_code write_file(const fs::path& file,
                           const std::function<void(std::ostream&)>& contents) {
  std::ofstream stream(file, std::ios::binary);
  if (stream) contents(stream);
  if (stream) stream.close();
  return error_unless(!stream.fail());
}

#ifdef _WIN32
std::error_code write_like(const fs::path& /*old*/, const fs::path& file,
                           const std::function<void(std::ostream&)>& contents) {
  return write_file(file, contents);
}
#else
// The new file stays private until it has the old one's permissions, and is synced to disk.
std::error_code write_like(const fs::path& old, const fs::path& file,
                           const std::function<void(std::ostream&)>& contents) {
  struct stat status = {};
  const bool exists = stat(old.c_str(), &status) == 0;
  const struct Open {
    int descriptor;
    ~Open() { close(descriptor); }
  } own{open(file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? 0600 : 0666)};
  if (own.descriptor < 0) return error_unless(false);
  if (const std::error_code error = write_file(file, contents)) return error;
  if (exists) {
    // Only root can change the owner. If the group cannot be kept, its permissions are cleared.
    const bool same_group = fchown(own.descriptor, status.st_uid, status.st_gid) == 0 ||
                            fchown(own.descriptor, geteuid(), status.st_gid) == 0;
    // Some file systems have no modes.
    fchmod(own.descriptor, status.st_mode & (same_group ? 0777U : 0707U));
  }
  return error_unless(fsync(own.descriptor) == 0 || errno == EINVAL);
}
#endif

}  // namespace

Replacement::Replacement(const fs::path& name) : name_(name), target_(openable(name)) {
  std::error_code missing;
  for (int links = 0; fs::is_symlink(target_, missing); ++links) {
    if (links == kMostLinks) check(std::make_error_code(std::errc::too_many_symbolic_link_levels));
    target_ = openable(target_.parent_path() / fs::read_symlink(target_));
  }
  const fs::file_status status = fs::status(target_, missing);
  if (fs::is_directory(status)) check(std::make_error_code(std::errc::is_a_directory));
  if (fs::is_other(status)) throw std::invalid_argument(in_utf8(name) + " is not a regular file");
}

Replacement::~Replacement() {
  std::error_code ignored;
  if (!draft_.empty()) fs::remove(draft_, ignored);
}

bool Replacement::has_the_target_of(const Replacement& other) const {
  // weakly_canonical walks a path from its root, which Windows' long-path prefix hides.
  const auto whole = [](const Replacement& one) {
    return openable(one.name_) == one.name_ ? fs::weakly_canonical(fs::absolute(one.target_))
                                            : one.target_;
  };
  std::error_code missing;
  return whole(*this) == whole(other) || fs::equivalent(target_, other.target_, missing);
}

void Replacement::write(const std::function<void(std::ostream&)>& contents) {
  // Not derived from the target's name, which may already have the maximum length.
  const std::string name = "model." + std::to_string(std::random_device()()) + ".part";
  draft_ = openable(fs::path(target_).replace_filename(name));
  check(write_like(target_, draft_, contents));
}

void Replacement::finish() const {
  std::error_code error;
  // A rename would break hard links, so copy instead. A truncated copy is rejected at load.
  if (fs::hard_link_count(target_, error) > 1 && !error) {
    fs::copy_file(draft_, target_, fs::copy_options::overwrite_existing, error);
  } else {
    fs::rename(draft_, target_, error);
  }
  check(error);
}

void Replacement::check(std::error_code error) const {
  if (error) throw std::system_error(error, in_utf8(name_));
}

}  // namespace mxnet::core
