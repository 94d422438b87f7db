#include "io/hdf5.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <memory>
#include <utility>

#include <fcntl.h>
#include <hdf5.h>

#include "io/files.hpp"
#include "skysharp/core/error.hpp"
#include "skysharp/core/numbers.hpp"

namespace skysharp::io {
namespace {

constexpr std::uintmax_t kNearlyFull = 1 << 20;  ///< bytes

hid_t native(Type type) {
  const std::array types{H5T_NATIVE_UINT8, H5T_NATIVE_INT32, H5T_NATIVE_UINT32,
                         H5T_NATIVE_INT64, H5T_NATIVE_FLOAT, H5T_NATIVE_DOUBLE};
  return types.at(static_cast<std::size_t>(type));
}

/// The description of the innermost error on HDF5's stack.
std::string last_error() {
  if (errno == ENOSPC || errno == EDQUOT || errno == EFBIG) return std::strerror(errno);
  std::string description;
  const auto keep_first = [](unsigned depth, const H5E_error2_t* error, void* text) -> herr_t {
    if (depth == 0) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_first, &description);
  return description;
}

hid_t string_type(std::size_t length) {
  const hid_t type = H5Tcopy(H5T_C_S1);
  H5Tset_size(type, std::max<std::size_t>(length, 1));
  H5Tset_strpad(type, H5T_STR_NULLPAD);
  H5Tset_cset(type, H5T_CSET_UTF8);
  return type;
}

hid_t simple_space(const std::vector<std::int64_t>& shape) {
  const std::vector<hsize_t> sizes(shape.begin(), shape.end());
  return H5Screate_simple(static_cast<int>(sizes.size()), sizes.data(), nullptr);
}

void select_rows(hid_t space, std::int64_t first, const std::vector<std::int64_t>& shape) {
  const std::vector<hsize_t> sizes(shape.begin(), shape.end());
  std::vector<hsize_t> start(sizes.size());
  start[0] = first;
  H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(), nullptr, sizes.data(), nullptr);
}

}  // namespace

void start_hdf5() {
  H5dont_atexit();
  H5open();
}

/// Releases an identifier of any kind.
class Hdf5File::Handle {
 public:
  explicit Handle(hid_t id) : id_(id) {}
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() { H5Idec_ref(id_); }
  hid_t operator*() const { return id_; }

 private:
  hid_t id_;
};

template <class Status>
Status Hdf5File::check(Status status, const std::string& action) const {
  if (status >= 0) return status;
  // MPI-IO reports a write that ran out of room only as one that was short.
  std::error_code unknown;
  if (mode_ == Mode::shared && space(path_, unknown).available < kNearlyFull) errno = ENOSPC;
  const std::string cause = "cannot " + action + ": " + last_error();
  if (mode_ == Mode::read) throw InputError(path_, cause);
  throw std::runtime_error(path_.string() + ": " + cause);
}

Hdf5File::Hdf5File(Path path, Mode mode, std::span<const std::byte> image)
    : path_(std::move(path)), mode_(mode) {
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  const Handle access(H5Pcreate(H5P_FILE_ACCESS));
  // HDF5's own locks fail on Lustre and NFS. Callers guard their outputs with a FileLock.
  H5Pset_file_locking(*access, false, true);
  // The oldest superblock has no "open for writing" mark for a killed job to leave behind.
  H5Pset_libver_bounds(*access, H5F_LIBVER_EARLIEST, H5F_LIBVER_V110);
  H5Pset_sieve_buf_size(*access, 0);
  if (mode == Mode::shared) H5Pset_fapl_mpio(*access, MPI_COMM_WORLD, MPI_INFO_NULL);
  if (!image.empty()) {
    H5Pset_fapl_core(*access, image.size(), /*backing_store=*/false);
    H5Pset_file_image(*access, const_cast<std::byte*>(image.data()), image.size());
  } else if (mode == Mode::read) {
    readable_size(path_);
  }
  const std::string name = mode == Mode::shared ? shared_.emplace(path_, O_PATH).alias() : path_;
  errno = 0;
  file_ = check(
      mode == Mode::create
          ? H5Fcreate(name.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, *access)
          : H5Fopen(name.c_str(), mode == Mode::read ? H5F_ACC_RDONLY : H5F_ACC_RDWR, *access),
      "open it as HDF5");
}

Hdf5File::~Hdf5File() {
  // Closing is collective, and after an error the ranks may not agree on its steps, and hang.
  if (mode_ == Mode::shared) return;
  for (const auto& entry : datasets_) H5Dclose(entry.second);
  if (file_ >= 0) H5Fclose(file_);
}

void Hdf5File::close() {
  for (const auto& entry : std::exchange(datasets_, {})) H5Dclose(entry.second);
  check(H5Fclose(std::exchange(file_, -1)), "finish writing it");
}

void Hdf5File::flush() { check(H5Fflush(file_, H5F_SCOPE_GLOBAL), "flush it"); }

Hdf5File::Id Hdf5File::dataset(const std::string& name) {
  if (const auto found = datasets_.find(name); found != datasets_.end()) return found->second;
  const Id id = check(H5Dopen2(file_, name.c_str(), H5P_DEFAULT), "find " + name);
  return datasets_[name] = id;
}

Hdf5File::Id Hdf5File::create_dataset(const std::string& name, Id type, Id space, Id layout) {
  const Handle links(H5Pcreate(H5P_LINK_CREATE));
  H5Pset_create_intermediate_group(*links, 1);
  const Handle contiguous(H5Pcreate(H5P_DATASET_CREATE));
  H5Pset_alloc_time(*contiguous, H5D_ALLOC_TIME_EARLY);
  H5Pset_fill_time(*contiguous, H5D_FILL_TIME_NEVER);
  if (layout < 0) layout = *contiguous;
  H5Pset_obj_track_times(layout, false);
  const Id id = check(H5Dcreate2(file_, name.c_str(), type, space, *links, layout, H5P_DEFAULT),
                      "create " + name);
  return datasets_[name] = id;
}

void Hdf5File::create_virtual(const std::string& name, const std::vector<std::int64_t>& shape,
                              const std::vector<Source>& sources) {
  const Handle layout(H5Pcreate(H5P_DATASET_CREATE));
  H5Pset_fill_value(*layout, H5T_NATIVE_FLOAT, &kMissing);
  std::vector<std::int64_t> part = shape;
  for (std::int64_t first = 0; const Source& source : sources) {
    part.at(0) = source.rows;
    std::string pattern;
    for (const char c : source.file) pattern.append(c == '%' ? 2 : 1, c);
    const Handle place(simple_space(shape));
    select_rows(*place, std::exchange(first, first + source.rows), part);
    check(H5Pset_virtual(*layout, *place, pattern.c_str(), source.dataset.c_str(),
                         *Handle(simple_space(part))),
          "link to " + source.file);
  }
  create_dataset(name, H5T_NATIVE_FLOAT, *Handle(simple_space(shape)), *layout);
}

void Hdf5File::create(const std::string& name, Type type, const std::vector<std::int64_t>& shape) {
  create_dataset(name, native(type), *Handle(simple_space(shape)));
}

void Hdf5File::link(const std::string& name, const std::string& second_name) {
  check(H5Lcreate_hard(file_, name.c_str(), file_, second_name.c_str(), H5P_DEFAULT, H5P_DEFAULT),
        "create " + second_name);
}

bool Hdf5File::has(const std::string& name) const {
  return H5Lexists(file_, name.c_str(), H5P_DEFAULT) > 0;
}

std::vector<std::string> Hdf5File::members(const std::string& group) const {
  std::vector<std::string> names;
  const auto add = [](hid_t, const char* name, const H5L_info_t*, void* list) -> herr_t {
    static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return 0;
  };
  check(H5Literate_by_name(file_, group.c_str(), H5_INDEX_NAME, H5_ITER_INC, nullptr, add, &names,
                           H5P_DEFAULT),
        "list " + group);
  return names;
}

Type Hdf5File::type(const std::string& name) {
  const Handle stored(H5Dget_type(dataset(name)));
  for (const Type known : {Type::byte, Type::int32, Type::uint32, Type::int64, Type::float32}) {
    if (H5Tequal(*stored, native(known)) > 0) return known;
  }
  return Type::float64;
}

ByteRange Hdf5File::extent(const std::string& name) {
  const haddr_t first = H5Dget_offset(dataset(name));
  return first == HADDR_UNDEF ? ByteRange() : ByteRange{first, H5Dget_storage_size(dataset(name))};
}

std::vector<std::int64_t> Hdf5File::shape(const std::string& name) {
  const Handle space(H5Dget_space(dataset(name)));
  std::vector<hsize_t> sizes(H5Sget_simple_extent_ndims(*space));
  H5Sget_simple_extent_dims(*space, sizes.data(), nullptr);
  return {sizes.begin(), sizes.end()};
}

std::uintmax_t Hdf5File::bytes() const {
  hsize_t size = 0;
  check(H5Fget_filesize(file_, &size), "find its size");
  return size;
}

std::int64_t Hdf5File::length(const std::string& name) {
  const std::vector<std::int64_t> sizes = shape(name);
  if (sizes.size() != 1 || static_cast<std::uintmax_t>(sizes[0]) > bytes()) {
    throw InputError(path_, name + " has the wrong shape");
  }
  return sizes[0];
}

template <class Transfer>
void Hdf5File::transfer_rows(const std::string& name, std::int64_t first, std::int64_t count,
                             Transfer transfer) {
  if (count == 0) return;
  std::vector<std::int64_t> part = shape(name);
  part.at(0) = count;
  const Handle in_file(H5Dget_space(dataset(name)));
  select_rows(*in_file, first, part);
  errno = 0;
  transfer(dataset(name), *Handle(simple_space(part)), *in_file);
}

void Hdf5File::write_rows(const std::string& name, Type type, std::int64_t first,
                          std::int64_t count, const void* values) {
  transfer_rows(name, first, count, [&](Id data, Id in_memory, Id in_file) {
    check(H5Dwrite(data, native(type), in_memory, in_file, H5P_DEFAULT, values), "write " + name);
  });
}

void Hdf5File::read_rows(const std::string& name, Type type, std::int64_t first, std::int64_t count,
                         void* values) {
  transfer_rows(name, first, count, [&](Id data, Id in_memory, Id in_file) {
    check(H5Dread(data, native(type), in_memory, in_file, H5P_DEFAULT, values), "read " + name);
  });
}

void Hdf5File::rewrite_texts(const std::string& name, const std::vector<std::string>& texts) {
  const Handle type(H5Dget_type(dataset(name)));
  const std::size_t width = H5Tget_size(*type);
  std::string padded;
  for (std::string_view text : texts) {
    const bool cut = text.size() > width;
    if (cut) text.remove_prefix(text.size() - width);
    while (cut && (text.front() & 0xC0) == 0x80) text.remove_prefix(1);  // Within a character.
    padded.append(text).append(width - text.size(), '\0');
  }
  check(H5Dwrite(dataset(name), *type, H5S_ALL, H5S_ALL, H5P_DEFAULT, padded.data()),
        "write " + name);
}

void Hdf5File::put_text(const std::string& name, const std::string& text) {
  create_dataset(name, *Handle(string_type(text.size())), *Handle(H5Screate(H5S_SCALAR)));
  rewrite_texts(name, {text});
}

void Hdf5File::put_texts(const std::string& name, const std::vector<std::string>& texts,
                         std::size_t room) {
  for (const std::string& text : texts) room = std::max(room, text.size());
  create_dataset(name, *Handle(string_type(room)), *Handle(simple_space({std::ssize(texts)})));
  rewrite_texts(name, texts);
}

std::vector<std::string> Hdf5File::get_texts(const std::string& name) {
  const std::size_t width = H5Tget_size(*Handle(H5Dget_type(dataset(name))));
  const std::size_t count = shape(name).empty() ? 1 : length(name);
  if (width * count > bytes()) throw InputError(path_, name + " is not text");
  std::string padded(width * count, '\0');
  check(H5Dread(dataset(name), *Handle(string_type(width)), H5S_ALL, H5S_ALL, H5P_DEFAULT,
                padded.data()),
        "read " + name);
  std::vector<std::string> texts;
  for (std::size_t at = 0; at < padded.size(); at += width)
    texts.emplace_back(&padded[at], strnlen(&padded[at], width));
  return texts;
}

std::string Hdf5File::get_text(const std::string& name) {
  if (!shape(name).empty()) throw InputError(path_, name + " is not one text");
  return get_texts(name).at(0);
}

void Hdf5File::write_attribute(const std::string& object, const std::string& name, Id type,
                               const void* value) {
  const Handle attribute(check(
      H5Acreate_by_name(file_, object.c_str(), name.c_str(), type, *Handle(H5Screate(H5S_SCALAR)),
                        H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT),
      "create " + name));
  check(H5Awrite(*attribute, type, value), "write " + name);
}

void Hdf5File::set_attribute(const std::string& object, const std::string& name,
                             const std::string& text) {
  // Of variable length, which h5py reads as str.
  const Handle type(string_type(H5T_VARIABLE));
  const char* characters = text.c_str();
  write_attribute(object, name, *type, static_cast<const void*>(&characters));
}

void Hdf5File::set_attribute(const std::string& object, const std::string& name,
                             std::int64_t value) {
  write_attribute(object, name, H5T_NATIVE_INT64, &value);
}

Hdf5File::Id Hdf5File::open_attribute(const std::string& object, const std::string& name) const {
  const Id attribute =
      check(H5Aopen_by_name(file_, object.c_str(), name.c_str(), H5P_DEFAULT, H5P_DEFAULT),
            "find " + name);
  if (H5Sget_simple_extent_npoints(*Handle(H5Aget_space(attribute))) == 1) return attribute;
  H5Aclose(attribute);
  throw InputError(path_, name + " is not one value");
}

std::int64_t Hdf5File::integer_attribute(const std::string& object, const std::string& name) {
  std::int64_t value = 0;
  check(H5Aread(*Handle(open_attribute(object, name)), H5T_NATIVE_INT64, &value), "read " + name);
  return value;
}

std::string Hdf5File::text_attribute(const std::string& object, const std::string& name) {
  char* characters = nullptr;
  check(H5Aread(*Handle(open_attribute(object, name)), *Handle(string_type(H5T_VARIABLE)),
                static_cast<void*>(&characters)),
        "read " + name);
  const std::unique_ptr<char, decltype(&H5free_memory)> owner(characters, H5free_memory);
  return characters == nullptr ? "" : characters;
}

}  // namespace skysharp::io
