#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "skysharp/io/files.hpp"

namespace skysharp::io {

enum class Type : std::uint8_t { byte, int32, uint32, int64, float32, float64 };

template <class Value>
constexpr Type type_of() {
  if constexpr (std::is_same_v<Value, std::byte>)
    return Type::byte;
  else if constexpr (std::is_same_v<Value, std::int32_t>)
    return Type::int32;
  else if constexpr (std::is_same_v<Value, std::uint32_t>)
    return Type::uint32;
  else if constexpr (std::is_same_v<Value, std::int64_t>)
    return Type::int64;
  else if constexpr (std::is_same_v<Value, float>)
    return Type::float32;
  else {
    static_assert(std::is_same_v<Value, double>);
    return Type::float64;
  }
}

std::size_t size_of(Type type);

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

  Hdf5File(Path path, Mode mode);
  Hdf5File(const Hdf5File&) = delete;
  Hdf5File& operator=(const Hdf5File&) = delete;
  ~Hdf5File();

  /// Gives the dataset its place in the file at once, so that writing to it later changes no
  /// metadata. Groups are created as needed.
  void create(const std::string& name, Type type, const std::vector<std::int64_t>& shape);
  struct Source {
    std::string file;  ///< relative to this one
    std::int64_t rows;
  };
  /// Makes the float datasets of this name in other files read as one. A missing one reads as NaN.
  void create_virtual(const std::string& name, const std::vector<std::int64_t>& shape,
                      const std::vector<Source>& sources);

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
  [[nodiscard]] std::vector<Value> get(const std::string& name) {
    std::vector<Value> values(length(name));
    read_rows(name, type_of<Value>(), 0, std::ssize(values), values.data());
    return values;
  }

  /// Text is UTF-8 of fixed length. `put_text` makes a scalar dataset.
  void put_text(const std::string& name, const std::string& text);
  void put_texts(const std::string& name, const std::vector<std::string>& texts);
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

  template <class Status>
  Status check(Status status, const std::string& action) const;
  Id dataset(const std::string& name);
  Id create_dataset(const std::string& name, Id type, Id space, Id layout = -1);
  Id open_attribute(const std::string& object, const std::string& name) const;
  void write_strings(const std::string& name, const std::vector<std::string>& texts, Id space);
  void write_attribute(const std::string& object, const std::string& name, Id type,
                       const void* value);
  template <class Transfer>
  void transfer_rows(const std::string& name, std::int64_t first, std::int64_t count,
                     Transfer transfer);

  Path path_;
  Mode mode_;
  Id file_ = -1;
  std::map<std::string, Id> datasets_;
};

}  // namespace skysharp::io
