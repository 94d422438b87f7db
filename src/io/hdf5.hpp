#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/table.hpp"
#include "io/checksum.hpp"
#include "io/descriptor.hpp"

namespace skysharp::io {

/// Call it before MPI starts, so that HDF5 never tidies up at exit: that crashes once a full disk
/// has kept a file from closing.
void start_hdf5();

/// An HDF5 file of contiguous datasets, which are read and written by ranges of their first axis.
/// A failure throws: InputError if the file was opened for reading, else std::runtime_error.
class Hdf5File {
 public:
  enum class Mode : std::uint8_t {
    read,
    create,
    update,
    shared,  ///< update through MPI-IO; all ranks open, flush and close together
  };

  Hdf5File(Path path, Mode mode) : Hdf5File(std::move(path), mode, {}) {}
  /// For reading a file that is in memory.
  Hdf5File(Path name, std::span<const std::byte> image)
      : Hdf5File(std::move(name), Mode::read, image) {}
  Hdf5File(const Hdf5File&) = delete;
  Hdf5File& operator=(const Hdf5File&) = delete;
  ~Hdf5File();

  /// Gives the dataset its place in the file at once, so that writing to it later changes no
  /// metadata. Groups are created as needed.
  void create(const std::string& name, Type type, const std::vector<std::int64_t>& shape);
  struct Source {
    std::string file;  ///< relative to this one
    std::string dataset;
    std::int64_t rows;
  };
  /// Makes float datasets in other files read as one. A missing one reads as NaN.
  void create_virtual(const std::string& name, const std::vector<std::int64_t>& shape,
                      const std::vector<Source>& sources);

  /// Gives a dataset a second name, in a group that exists.
  void link(const std::string& name, const std::string& second_name);

  [[nodiscard]] const Path& path() const { return path_; }
  [[nodiscard]] bool has(const std::string& name) const;
  /// The names in a group, in alphabetical order.
  [[nodiscard]] std::vector<std::string> members(const std::string& group) const;
  [[nodiscard]] std::vector<std::int64_t> shape(const std::string& name);
  /// Of a one-dimensional dataset.
  [[nodiscard]] std::int64_t length(const std::string& name);
  [[nodiscard]] Type type(const std::string& name);
  /// Where the values are in the file; empty if they are in others.
  [[nodiscard]] ByteRange extent(const std::string& name);

  void write_rows(const std::string& name, Type type, std::int64_t first, std::int64_t count,
                  const void* values);
  void read_rows(const std::string& name, Type type, std::int64_t first, std::int64_t count,
                 void* values);

  /// Creates and writes a whole one-dimensional dataset.
  template <class Value>
  void put(const std::string& name, const std::vector<Value>& values) {
    create(name, type_of<Value>(), {std::ssize(values)});
    write_rows(name, type_of<Value>(), 0, std::ssize(values), values.data());
  }
  template <class Value>
  [[nodiscard]] std::vector<Value> get(const std::string& name, std::int64_t first,
                                       std::int64_t count) {
    std::vector<Value> values(count);
    read_rows(name, type_of<Value>(), first, count, values.data());
    return values;
  }
  template <class Value>
  [[nodiscard]] std::vector<Value> get(const std::string& name) {
    return get<Value>(name, 0, length(name));
  }

  /// Text is UTF-8 of fixed length. `put_text` makes a scalar dataset.
  void put_text(const std::string& name, const std::string& text);
  /// `room` is the least length to allow for.
  void put_texts(const std::string& name, const std::vector<std::string>& texts,
                 std::size_t room = 1);
  /// Changes no metadata. A text that is too long loses its start.
  void rewrite_texts(const std::string& name, const std::vector<std::string>& texts);
  [[nodiscard]] std::string get_text(const std::string& name);
  [[nodiscard]] std::vector<std::string> get_texts(const std::string& name);

  void set_attribute(const std::string& object, const std::string& name, const std::string& text);
  void set_attribute(const std::string& object, const std::string& name, std::int64_t value);
  [[nodiscard]] std::int64_t integer_attribute(const std::string& object, const std::string& name);
  [[nodiscard]] std::string text_attribute(const std::string& object, const std::string& name);

  /// In shared mode, returns when all ranks' writes are on disk.
  void flush();
  /// Unlike the destructor, reports a failure.
  void close();

 private:
  class Handle;
  using Id = std::int64_t;

  Hdf5File(Path path, Mode mode, std::span<const std::byte> image);

  template <class Status>
  Status check(Status status, const std::string& action) const;
  [[nodiscard]] std::uintmax_t bytes() const;
  Id dataset(const std::string& name);
  Id create_dataset(const std::string& name, Id type, Id space, Id layout = -1);
  Id open_attribute(const std::string& object, const std::string& name) const;
  void write_attribute(const std::string& object, const std::string& name, Id type,
                       const void* value);
  template <class Transfer>
  void transfer_rows(const std::string& name, std::int64_t first, std::int64_t count,
                     Transfer transfer);

  Path path_;
  Mode mode_;
  std::optional<Descriptor> shared_;
  Id file_ = -1;
  std::map<std::string, Id> datasets_;
};

}  // namespace skysharp::io
