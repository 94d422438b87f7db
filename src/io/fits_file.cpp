#include "io/fits_file.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <deque>
#include <map>

#include <fcntl.h>
#include <fmt/format.h>

#include "core/limits.hpp"
#include "io/checksum.hpp"
#include "io/crash_trap.hpp"
#include "io/files.hpp"
#include "io/gzip.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp::io {
namespace {

constexpr std::size_t kRecordBytes = 2880;
constexpr std::size_t kCardBytes = 80;
constexpr int kMostHdus = 100'000;
/// Files stay open after their last use, for the next CCD of the same exposure.
constexpr std::size_t kMostKeptOpen = 8;
constexpr std::size_t kMostKeptBytes = 512 << 20;

/// Also true once there is no hope of one.
bool holds_a_header(std::string_view start) {
  constexpr std::size_t kLongestHeader = 16 << 20;
  if (start.size() > kLongestHeader) return true;
  for (std::size_t card = 0; card + kRecordBytes <= start.size(); card += kCardBytes) {
    if (start.substr(card, 8) == "END     ") return true;
  }
  return false;
}

/// CFITSIO fills memory for as many columns as a header claims, before it checks anything. An
/// extension's eighth card is its TFIELDS, which FITS limits to 999.
bool claims_too_many_columns(fitsfile* handle, int number) {
  const FITSfile& file = *handle->Fptr;
  const auto card_start = static_cast<LONGLONG>(file.headstart[number] + 7 * kCardBytes);
  if (card_start + static_cast<LONGLONG>(kCardBytes) > file.logfilesize) return false;
  std::string card(kCardBytes, ' ');
  int status = 0;
  fits_read_ext(handle, card_start - file.datastart, kCardBytes, card.data(), &status);
  return card.starts_with("TFIELDS =") && std::strtod(&card[9], nullptr) > kMostColumns;
}

std::optional<FitsHdu::Kind> kind_of(fitsfile* handle, const std::string& name) {
  int type = 0;
  int dimensions = 0;
  int status = 0;
  fits_get_hdu_type(handle, &type, &status);
  // An LDAC catalogue keeps each image's header in a table of its own.
  if (type != IMAGE_HDU)
    return name == "LDAC_IMHEAD" ? std::nullopt : std::optional(FitsHdu::Kind::table);
  fits_get_img_dim(handle, &dimensions, &status);
  return dimensions > 0 ? std::optional(FitsHdu::Kind::image) : std::nullopt;
}

}  // namespace

std::optional<std::string> keyword_text(fitsfile* handle, const std::string& keyword) {
  char* value = nullptr;
  int status = 0;
  fits_read_key_longstr(handle, keyword.c_str(), &value, nullptr, &status);
  const std::unique_ptr<char, decltype(&std::free)> owner(value, std::free);
  fits_clear_errmsg();
  return status == 0 ? std::optional<std::string>(value) : std::nullopt;
}

std::shared_ptr<FitsFile> FitsFile::open(const Path& path) {
  static std::map<std::pair<Path, std::uint64_t>, std::weak_ptr<FitsFile>> known;
  static std::deque<std::shared_ptr<FitsFile>> recent;
  const std::pair key(path, signature(path));
  std::shared_ptr<FitsFile> file = known[key].lock();
  if (file && file->fault_.empty()) {
    std::erase(recent, file);
  } else {
    std::size_t count = 0;
    std::size_t bytes = 0;
    recent.erase(std::ranges::find_if(recent,
                                      [&](const std::shared_ptr<FitsFile>& kept) {
                                        bytes += kept->unpacked_.size();
                                        return ++count >= kMostKeptOpen || bytes > kMostKeptBytes;
                                      }),
                 recent.end());
    std::erase_if(known, [](const auto& entry) { return entry.second.expired(); });
    known[key] = file = std::make_shared<FitsFile>(path);
  }
  return recent.emplace_front(file);
}

FitsFile::FitsFile(Path path) : path_(std::move(path)) {
  if (!is_fits(path_)) throw InputError(path_, "is not a FITS file");
  if (!packed_.emplace(path_, O_RDONLY)) throw InputError(path_, std::strerror(errno));
  if (is_gzip(path_)) {
    inflate(/*first_header_only=*/true);
    return;
  }
  int status = 0;
  // Unlike fits_open_file, this takes no name for a URL or a filter.
  fits_open_diskfile(&handle_, packed_->alias().c_str(), READONLY, &status);
  packed_.reset();
  if (status != 0) throw InputError(path_, fits_failure("open it as FITS", status));
}

FitsFile::~FitsFile() { close(); }

void FitsFile::close() {
  int status = 0;
  if (handle_ != nullptr) fits_close_file(std::exchange(handle_, nullptr), &status);
}

void FitsFile::check() const {
  if (!fault_.empty()) throw InputError(path_, fault_);
}

void FitsFile::inflate(bool first_header_only) {
  std::string bytes;
  try {
    bytes = gunzip(packed_->alias(), first_header_only ? holds_a_header : nullptr);
  } catch (const InputError& error) {
    condemn(error.what());
  }
  check();
  close();
  unpacked_ = std::move(bytes);
  memory_ = unpacked_.data();
  memory_size_ = unpacked_.size();
  int status = 0;
  if (fits_open_memfile(&handle_, "gzip", READONLY, &memory_, &memory_size_, 0, nullptr, &status))
    condemn(fits_failure("open it as FITS", status));
  check();
}

void FitsFile::unpack() {
  check();
  if (!packed()) return;
  inflate(/*first_header_only=*/false);
  packed_.reset();
}

int FitsFile::distrusting(const std::function<int()>& call) {
  int status = 0;
  if (!survives([&] { status = call(); })) {
    handle_ = nullptr;  // In no state to be closed.
    condemn("is damaged: its compressed image cannot be unpacked");
  }
  check();
  return status;
}

fitsfile* FitsFile::at(int number) {
  check();
  if (handle_->HDUposition == number && handle_->Fptr->curhdu == number) return handle_;
  int status = 0;
  if (fits_movabs_hdu(handle_, number + 1, nullptr, &status) != 0)
    condemn(fits_failure("read a header", status));
  check();
  return handle_;
}

const FitsFile::Hdu* FitsFile::hdu(int number) {
  check();
  if (number > 0) unpack();
  while (std::ssize(hdus_) <= std::min(number, kMostHdus) && end_status_ == 0) {
    const auto next = static_cast<int>(hdus_.size());
    if (next > 0 && claims_too_many_columns(at(next - 1), next)) {
      end_status_ = BAD_TFIELDS;
      break;
    }
    end_status_ = distrusting([&] {
      int status = 0;
      return fits_movabs_hdu(handle_, next + 1, nullptr, &status);
    });
    fits_clear_errmsg();
    if (end_status_ != 0) break;
    const std::string name = keyword_text(handle_, "EXTNAME").value_or("");
    hdus_.emplace_back(
        new Hdu{next, name, keyword_text(handle_, "EXTVER").value_or("1"), kind_of(handle_, name)});
  }
  return number >= 0 && number < std::ssize(hdus_) ? hdus_[number].get() : nullptr;
}

void FitsFile::require_whole() {
  hdu(kMostHdus);
  // CFITSIO takes a header that was cut short for the end of the file.
  if (end_status_ == END_OF_FILE && handle_->Fptr->logfilesize % kRecordBytes == 0) return;
  throw InputError(path_, fmt::format("is truncated or damaged after {} HDUs", hdus_.size()));
}

}  // namespace skysharp::io
