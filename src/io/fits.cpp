#include "io/fits.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/format.h>
#include <fnmatch.h>

#include "core/text.hpp"
#include "io/files.hpp"
#include "io/fits_file.hpp"
#include "io/gzip.hpp"
#include "io/tile_compression.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp::io {
namespace {

using Hdu = FitsFile::Hdu;

std::vector<Hdu> find(FitsFile& file, const std::string& extension, FitsHdu::Kind kind) {
  const std::optional<int> wanted = parse_number<int>(extension);
  const std::size_t comma = extension.find(',');
  const std::string pattern = extension.substr(0, comma);
  std::vector<Hdu> found;
  for (int number = wanted.value_or(0); const Hdu* hdu = file.hdu(number); ++number) {
    const bool in_version =
        comma == std::string::npos || trimmed(extension.substr(comma + 1)) == hdu->version;
    const bool matches =
        wanted || extension.empty() ||
        (fnmatch(pattern.c_str(), hdu->name.c_str(), FNM_CASEFOLD) == 0 && in_version);
    if (matches && hdu->kind == kind) found.push_back(*hdu);
    if (wanted) break;
  }
  return found;
}

int choose_hdu(FitsFile& file, const Location& location, FitsHdu::Kind kind) {
  if (const Hdu* primary = file.hdu(0);
      location.extension.empty() && primary != nullptr && primary->kind == kind)
    return 0;
  const std::vector found = find(file, location.extension, kind);
  if (found.size() == 1) return found[0].number;

  constexpr std::size_t kMostListed = 8;
  std::string choices;
  const std::vector all = find(file, "", kind);
  for (std::size_t listed = 0; const Hdu& hdu : all) {
    if (++listed > kMostListed) break;
    const bool named = !hdu.name.empty() && std::ranges::count(all, hdu.name, &Hdu::name) == 1;
    choices += fmt::format(" [{}]", named ? hdu.name : std::to_string(hdu.number));
  }
  if (found.empty()) file.require_whole();
  const char* noun = kind == FitsHdu::Kind::image ? "image" : "table";
  if (choices.empty())
    throw InputError(location.text(), fmt::format("holds no {}, or is truncated", noun));
  throw InputError(location.text(),
                   fmt::format("names {} {}; choose one, such as{}",
                               found.empty() ? "no" : "more than one", noun, choices));
}

}  // namespace

bool is_fits(const Path& file) { return read_start(file, 9) == "SIMPLE  =" || is_gzip(file); }

std::vector<Location> FitsHdu::list(const Location& location, Kind kind) {
  std::vector<Location> locations;
  const std::shared_ptr file = FitsFile::open(location.file);
  for (const Hdu& found : find(*file, location.extension, kind)) {
    locations.push_back({location.file, std::to_string(found.number), location.plane});
  }
  if (location.extension.contains('*')) file->require_whole();
  return locations;
}

void FitsHdu::require_sound(const Location& location) {
  // gzip has a checksum of its own.
  if (!is_fits(location.file) || is_gzip(location.file)) return;
  const std::shared_ptr file = FitsFile::open(location.file);
  for (const Hdu& hdu : find(*file, location.extension, Kind::image)) {
    fitsfile* const handle = file->at(hdu.number);
    if (handle->Fptr->compressimg != 0 && !matches_datasum(handle)) {
      throw InputError(location.text(),
                       "is damaged: its compressed data do not match their DATASUM");
    }
  }
}

FitsHdu::FitsHdu(const Location& location, Kind kind)
    : file_(FitsFile::open(location.file)),
      number_(choose_hdu(*file_, location, kind)),
      compressed_(file_->at(number_)->Fptr->compressimg != 0),
      name_(location.text()),
      plane_(location.plane) {
  if (!file_->packed()) check_data();
}

template <class Function, class... Arguments>
void FitsHdu::call(const char* action, Function function, Arguments... arguments) const {
  int status = 0;
  if (function(file_->at(number_), arguments..., &status) != 0)
    throw InputError(name_, fits_failure(action, status));
}

template <class Function, class... Arguments>
void FitsHdu::read(const char* action, Function function, Arguments... arguments) const {
  if (file_->packed()) {
    file_->unpack();
    check_data();
  }
  fitsfile* const handle = file_->at(number_);
  const auto attempt = [&] {
    int status = 0;
    return function(handle, arguments..., &status);
  };
  const int status = compressed_ ? file_->distrusting(attempt) : attempt();
  if (status == 0) return;
  const std::string cause = fits_failure(action, status);
  if (status == END_OF_FILE || status == READ_ERROR) file_->condemn(cause);
  throw InputError(name_, cause);
}

template <class Value>
Value FitsHdu::undefined() const {
  // Zero turns CFITSIO's search for undefined pixels off, and a plain float image has NaN already.
  int type = 0;
  call("read its header", fits_get_img_type, &type);
  return type < 0 && !compressed_ ? 0 : std::numeric_limits<Value>::quiet_NaN();
}

template <class Value>
void FitsHdu::read_run(std::int64_t first, std::int64_t count, Value* pixels) const {
  check_tiles(first, first + count - 1);
  auto null = undefined<Value>();
  int any_null = 0;
  read("read its pixels", fits_read_img, kFitsType<Value>, first + 1, count, &null, pixels,
       &any_null);
}

template <class Value>
void FitsHdu::read_subset(std::int64_t plane, const Box& box, Value* pixels) const {
  const std::vector sizes = axes();
  const std::size_t dimensions = sizes.size();
  const std::int64_t first_row = plane * sizes[1] + box.top;
  check_tiles(first_row * sizes[0], (first_row + box.rows) * sizes[0] - 1);
  std::vector<long> first{box.left + 1, box.top + 1, plane + 1};
  std::vector<long> last{box.right(), box.bottom(), plane + 1};
  std::vector<long> step(dimensions, 1);
  first.resize(dimensions, 1);
  last.resize(dimensions, 1);
  auto null = undefined<Value>();
  int any_null = 0;
  read("read its pixels", fits_read_subset, kFitsType<Value>, first.data(), last.data(),
       step.data(), &null, pixels, &any_null);
}

void FitsHdu::check_data() const {
  // The keywords of the stored data, which for a compressed image are those of a table.
  double elements = 1;
  for (int axis = 1; axis <= number("NAXIS").value_or(0); ++axis) {
    elements *= number(fmt::format("NAXIS{}", axis)).value_or(0);
  }
  const double needed =
      (elements + number("PCOUNT").value_or(0)) * std::abs(number("BITPIX").value_or(8)) / 8;
  const FITSfile& stored = *file_->at(number_)->Fptr;
  const auto present = static_cast<double>(stored.logfilesize - stored.datastart);
  if (needed > present) {
    throw InputError(name_,
                     fmt::format("is truncated: its header declares {:.0f} bytes of data, and "
                                 "it holds {:.0f}",
                                 needed, present));
  }
  if (!compressed_) return;
  if (const std::string fault = header_fault(file_->at(number_)); !fault.empty())
    throw InputError(name_, "is damaged: " + fault);
}

void FitsHdu::check_tiles(std::int64_t first, std::int64_t last) const {
  if (!compressed_) return;
  const std::string fault = tile_fault(file_->at(number_), first, last, *checked_tiles_);
  if (!fault.empty()) throw InputError(name_, "is damaged: " + fault);
}

std::optional<double> FitsHdu::number(const std::string& keyword) const {
  double value = 0;
  int status = 0;
  fits_read_key(file_->at(number_), TDOUBLE, keyword.c_str(), &value, nullptr, &status);
  fits_clear_errmsg();
  return status == 0 ? std::optional(value) : std::nullopt;
}

std::optional<std::string> FitsHdu::text(const std::string& keyword) const {
  return keyword_text(file_->at(number_), keyword);
}

std::vector<std::string> FitsHdu::cards() const {
  constexpr std::size_t kCardLength = 80;
  char* header = nullptr;
  int count = 0;
  call("read its header", fits_convert_hdr2str, 1, nullptr, 0, &header, &count);
  std::vector<std::string> cards(count);
  for (std::size_t i = 0; i < cards.size(); ++i)
    cards[i].assign(header + i * kCardLength, kCardLength);
  std::free(header);
  return cards;
}

std::vector<std::int64_t> FitsHdu::axes() const {
  int count = 0;
  call("read its header", fits_get_img_dim, &count);
  std::vector<LONGLONG> sizes(count);
  call("read its header", fits_get_img_sizell, count, sizes.data());
  return {sizes.begin(), sizes.end()};
}

FitsHdu::Planes FitsHdu::planes() const {
  std::vector sizes = axes();
  while (sizes.size() > 3 && sizes.back() == 1) sizes.pop_back();
  if (sizes.size() < 2 || sizes.size() > 3)
    throw InputError(name_, fmt::format("has {} axes, not 2 or 3", sizes.size()));
  sizes.resize(3, 1);
  if (std::ranges::min(sizes) < 1) throw InputError(name_, "has no pixels");
  if (plane_.value_or(0) >= sizes[2])
    throw InputError(name_, fmt::format("has only {} planes", sizes[2]));
  return {{0, 0, sizes[1], sizes[0]}, plane_.value_or(0), plane_ ? 1 : sizes[2]};
}

void FitsHdu::read_pixels(std::int64_t first, std::int64_t count, float* pixels) const {
  read_run(first, count, pixels);
}
void FitsHdu::read_pixels(std::int64_t first, std::int64_t count, std::int64_t* pixels) const {
  read_run(first, count, pixels);
}
void FitsHdu::read_box(std::int64_t plane, const Box& box, float* pixels) const {
  // CFITSIO reads a box row by row, and whole rows much faster at once.
  if (const std::vector sizes = axes(); box.cols == sizes[0] && !compressed_)
    return read_pixels((plane * sizes[1] + box.top) * box.cols, box.area(), pixels);
  read_subset(plane, box, pixels);
}
void FitsHdu::read_box(std::int64_t plane, const Box& box, std::int64_t* pixels) const {
  read_subset(plane, box, pixels);
}

std::int64_t FitsHdu::rows() const {
  LONGLONG count = 0;
  call("read its header", fits_get_num_rowsll, &count);
  return count;
}

std::vector<FitsHdu::Column> FitsHdu::columns() const {
  int count = 0;
  call("read its header", fits_get_num_cols, &count);
  std::vector<Column> columns;
  for (int i = 1; i <= count; ++i) {
    int type = 0;
    LONGLONG repeat = 0;
    call("read its header", fits_get_eqcoltypell, i, &type, &repeat, nullptr);
    const bool real = type == TFLOAT || type == TDOUBLE;
    const bool integer =
        !real && type >= TBYTE && type <= TLONGLONG && type != TLOGICAL && type != TSTRING;
    columns.push_back(
        {text(fmt::format("TTYPE{}", i)).value_or(""), repeat, real || integer, integer});
    std::array<LONGLONG, 8> sizes{};
    int dimensions = 0;
    int status = 0;  // A wrong TDIM only matters to whoever needs the axes.
    if (fits_read_tdimll(file_->at(number_), i, sizes.size(), &dimensions, sizes.data(), &status) ==
        0) {
      columns.back().axes.assign(sizes.begin(),
                                 sizes.begin() + std::min<std::size_t>(dimensions, sizes.size()));
    }
  }
  return columns;
}

template <class Value>
std::vector<Value> FitsHdu::read_column(std::size_t column) const {
  const auto number = static_cast<int>(column) + 1;
  LONGLONG repeat = 0;
  call("read its header", fits_get_eqcoltypell, number, nullptr, &repeat, nullptr);
  std::vector<Value> values(rows() * repeat);
  Value null = std::numeric_limits<Value>::quiet_NaN();
  int any_null = 0;
  read("read a column", fits_read_col, kFitsType<Value>, number, 1, 1, std::ssize(values), &null,
       values.data(), &any_null);
  return values;
}

std::vector<std::string> FitsHdu::read_texts(std::size_t column) const {
  const auto number = static_cast<int>(column) + 1;
  int width = 0;
  call("read its header", fits_get_col_display_width, number, &width);
  std::string cell(width + 1, '\0');
  char* start = cell.data();
  std::vector<std::string> texts(rows());
  for (std::int64_t row = 1; std::string& text : texts) {
    read("read a column", fits_read_col_str, number, row++, 1, 1, nullptr, &start, nullptr);
    text = start;
  }
  return texts;
}

template std::vector<float> FitsHdu::read_column(std::size_t) const;
template std::vector<double> FitsHdu::read_column(std::size_t) const;
template std::vector<std::int64_t> FitsHdu::read_column(std::size_t) const;

}  // namespace skysharp::io
