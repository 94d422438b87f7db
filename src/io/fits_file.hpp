#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/cfitsio.hpp"
#include "io/descriptor.hpp"
#include "io/fits.hpp"

namespace skysharp::io {

/// A FITS file that is open for reading. All who read one file share it, so that its headers are
/// walked once and a gzipped one is unpacked once. Every failure is an InputError.
class FitsFile {
 public:
  static std::shared_ptr<FitsFile> open(const Path& path);

  explicit FitsFile(Path path);
  FitsFile(const FitsFile&) = delete;
  FitsFile& operator=(const FitsFile&) = delete;
  ~FitsFile();

  struct Hdu {
    int number;
    std::string name;
    std::string version;
    std::optional<FitsHdu::Kind> kind;  ///< empty if it holds no data
  };
  /// Null past the last HDU that can be read.
  const Hdu* hdu(int number);
  /// Throws if something unreadable follows that last one.
  void require_whole();

  /// CFITSIO's handle, at an HDU that exists. Of a gzipped file's first HDU it gives the header
  /// alone, until `unpack` is called.
  fitsfile* at(int number);
  void unpack();
  [[nodiscard]] bool packed() const { return packed_.has_value(); }

  /// Runs a CFITSIO call that trusts what the file says of its compression, and so may divide by
  /// zero or read outside its buffers. Returns its status.
  int distrusting(const std::function<int()>& call);
  /// After a failed read CFITSIO's buffers hold rubbish, so the file is not used again.
  void condemn(const std::string& cause) { fault_ = cause; }

 private:
  void inflate(bool first_header_only);
  void close();
  void check() const;

  Path path_;
  std::optional<Descriptor> packed_;
  std::string unpacked_;
  void* memory_ = nullptr;  ///< CFITSIO keeps the addresses of these two
  std::size_t memory_size_ = 0;
  fitsfile* handle_ = nullptr;
  std::vector<std::unique_ptr<Hdu>> hdus_;
  int end_status_ = 0;  ///< of the move past the last HDU
  std::string fault_;
};

/// A keyword's value in the current HDU.
std::optional<std::string> keyword_text(fitsfile* handle, const std::string& keyword);

}  // namespace skysharp::io
