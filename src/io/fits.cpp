#include "skysharp/io/fits.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/format.h>
#include <fnmatch.h>

#include "cfitsio.hpp"
#include "skysharp/core/error.hpp"
#include "skysharp/core/text.hpp"
#include "skysharp/io/files.hpp"

namespace skysharp::io {

bool is_fits(const Path& file) {
  const std::string start = read_start(file, 9);
  return start == "SIMPLE  =" || start.starts_with("\x1f\x8b");
}

struct FitsHdu::File {
  explicit File(const Location& location) : name(location.text()) {
    if (!is_fits(location.file)) throw InputError(location.file, "is not a FITS file");
    // Unlike fits_open_file, this takes no name for a URL or a filter.
    call("open it as FITS", fits_open_diskfile, &handle, location.file.c_str(), READONLY);
  }
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() {
    int status = 0;
    fits_close_file(handle, &status);
  }

  template <class Function, class... Arguments>
  void call(const char* action, Function function, Arguments... arguments) const {
    int status = 0;
    if (function(arguments..., &status) == 0) return;
    const bool short_file = status == END_OF_FILE || status == READ_ERROR;
    throw InputError(
        name, fmt::format("{}cannot {}: {}", short_file ? "is truncated or damaged: " : "", action,
                          fits_message(status)));
  }

  /// False past the last HDU.
  [[nodiscard]] bool move_to(int number) const {
    int status = 0;
    fits_movabs_hdu(handle, number + 1, nullptr, &status);
    fits_clear_errmsg();
    return status == 0;
  }

  [[nodiscard]] std::optional<std::string> text(const std::string& keyword) const {
    char* value = nullptr;
    int status = 0;
    fits_read_key_longstr(handle, keyword.c_str(), &value, nullptr, &status);
    const std::unique_ptr<char, decltype(&std::free)> owner(value, std::free);
    fits_clear_errmsg();
    return status == 0 ? std::optional<std::string>(value) : std::nullopt;
  }

  /// CFITSIO takes a header that was cut short for the end of the file.
  void require_whole() const {
    constexpr int kRecord = 2880;
    int count = 0;
    int status = 0;
    fits_get_num_hdus(handle, &count, &status);
    fits_movabs_hdu(handle, count + 1, nullptr, &status);
    fits_clear_errmsg();
    if (status == END_OF_FILE && handle->Fptr->logfilesize % kRecord == 0) return;
    throw InputError(name, fmt::format("is truncated or damaged after {} HDUs", count));
  }

  [[nodiscard]] bool holds(Kind kind) const {
    int type = 0;
    call("read a header", fits_get_hdu_type, handle, &type);
    // An LDAC catalogue keeps each image's header in a table of its own.
    if (kind == Kind::table) return type != IMAGE_HDU && text("EXTNAME") != "LDAC_IMHEAD";
    int dimensions = 0;
    if (type == IMAGE_HDU) call("read a header", fits_get_img_dim, handle, &dimensions);
    return dimensions > 0;
  }

  struct Found {
    int number;
    std::string name;
  };

  [[nodiscard]] std::vector<Found> find(const std::string& extension, Kind kind) const {
    const std::optional<int> wanted = parse_number<int>(extension);
    const std::size_t comma = extension.find(',');
    const std::string pattern = extension.substr(0, comma);
    std::vector<Found> found;
    for (int number = wanted.value_or(0); number >= 0 && number < 100'000 && move_to(number);
         ++number) {
      const std::string label = text("EXTNAME").value_or("");
      const bool in_version = comma == std::string::npos ||
                              trimmed(extension.substr(comma + 1)) == text("EXTVER").value_or("1");
      const bool matches =
          wanted || extension.empty() ||
          (fnmatch(pattern.c_str(), label.c_str(), FNM_CASEFOLD) == 0 && in_version);
      if (matches && holds(kind)) found.push_back({number, label});
      if (wanted) break;
    }
    return found;
  }

  template <class Value>
  [[nodiscard]] Value undefined() const {
    // Zero turns CFITSIO's search for undefined pixels off, and a plain float image has NaN
    // already.
    int type = 0;
    int status = 0;
    fits_get_img_type(handle, &type, &status);
    const bool plain_floats = type < 0 && fits_is_compressed_image(handle, &status) == 0;
    return plain_floats ? 0 : std::numeric_limits<Value>::quiet_NaN();
  }

  template <class Value>
  void read_pixels(std::int64_t first, std::int64_t count, Value* pixels) const {
    auto null = undefined<Value>();
    int any_null = 0;
    call("read its pixels", fits_read_img, handle, kFitsType<Value>, first + 1, count, &null,
         pixels, &any_null);
  }

  template <class Value>
  void read_box(std::int64_t plane, const Box& box, Value* pixels) const {
    int axes = 0;
    call("read its header", fits_get_img_dim, handle, &axes);
    std::vector<long> first{box.left + 1, box.top + 1, plane + 1};
    std::vector<long> last{box.right(), box.bottom(), plane + 1};
    std::vector<long> step(axes, 1);
    first.resize(axes, 1);
    last.resize(axes, 1);
    auto null = undefined<Value>();
    int any_null = 0;
    call("read its pixels", fits_read_subset, handle, kFitsType<Value>, first.data(), last.data(),
         step.data(), &null, pixels, &any_null);
  }

  std::string name;
  fitsfile* handle = nullptr;
};

std::vector<Location> FitsHdu::list(const Location& location, Kind kind) {
  std::vector<Location> locations;
  const File file(location);
  for (const File::Found& found : file.find(location.extension, kind)) {
    locations.push_back({location.file, std::to_string(found.number), location.plane});
  }
  if (location.extension.find('*') != std::string::npos) file.require_whole();
  return locations;
}

FitsHdu::FitsHdu(const Location& location, Kind kind) : file_(std::make_shared<File>(location)) {
  move_to(location, kind);
}

void FitsHdu::move_to(const Location& location, Kind kind) {
  file_->name = name_ = location.text();
  plane_ = location.plane;
  const std::vector found = file_->find(location.extension, kind);
  if (found.empty() || (found.size() > 1 && (found[0].number > 0 || !location.extension.empty()))) {
    constexpr std::size_t kMostListed = 8;
    std::string choices;
    const std::vector all = file_->find("", kind);
    for (std::size_t listed = 0; const File::Found& hdu : all) {
      if (++listed > kMostListed) break;
      const bool named =
          !hdu.name.empty() && std::ranges::count(all, hdu.name, &File::Found::name) == 1;
      choices += fmt::format(" [{}]", named ? hdu.name : std::to_string(hdu.number));
    }
    const char* noun = kind == Kind::image ? "image" : "table";
    if (choices.empty()) throw InputError(name_, fmt::format("holds no {}, or is truncated", noun));
    throw InputError(name_, fmt::format("names {} {}; choose one, such as{}",
                                        found.empty() ? "no" : "more than one", noun, choices));
  }
  file_->call("find its data", fits_movabs_hdu, file_->handle, found[0].number + 1, nullptr);
  check_length();
}

void FitsHdu::check_length() const {
  // The keywords of the stored data, which for a compressed image are those of a table.
  double elements = 1;
  for (int axis = 1; axis <= number("NAXIS").value_or(0); ++axis) {
    elements *= number(fmt::format("NAXIS{}", axis)).value_or(0);
  }
  const double needed =
      (elements + number("PCOUNT").value_or(0)) * std::abs(number("BITPIX").value_or(8)) / 8;
  const FITSfile& stored = *file_->handle->Fptr;
  const auto present = static_cast<double>(stored.logfilesize - stored.datastart);
  if (needed > present) {
    throw InputError(name_,
                     fmt::format("is truncated: its header declares {:.0f} bytes of data, and "
                                 "it holds {:.0f}",
                                 needed, present));
  }
}

std::optional<double> FitsHdu::number(const std::string& keyword) const {
  double value = 0;
  int status = 0;
  fits_read_key(file_->handle, TDOUBLE, keyword.c_str(), &value, nullptr, &status);
  fits_clear_errmsg();
  return status == 0 ? std::optional(value) : std::nullopt;
}

std::optional<std::string> FitsHdu::text(const std::string& keyword) const {
  return file_->text(keyword);
}

std::vector<std::string> FitsHdu::cards() const {
  constexpr std::size_t kCardLength = 80;
  char* header = nullptr;
  int count = 0;
  file_->call("read its header", fits_convert_hdr2str, file_->handle, 1, nullptr, 0, &header,
              &count);
  std::vector<std::string> cards(count);
  for (std::size_t i = 0; i < cards.size(); ++i)
    cards[i].assign(header + i * kCardLength, kCardLength);
  file_->call("read its header", fits_free_memory, header);
  return cards;
}

std::vector<std::int64_t> FitsHdu::axes() const {
  int count = 0;
  file_->call("read its header", fits_get_img_dim, file_->handle, &count);
  std::vector<LONGLONG> sizes(count);
  file_->call("read its header", fits_get_img_sizell, file_->handle, count, sizes.data());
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
  file_->read_pixels(first, count, pixels);
}
void FitsHdu::read_pixels(std::int64_t first, std::int64_t count, std::int64_t* pixels) const {
  file_->read_pixels(first, count, pixels);
}
void FitsHdu::read_box(std::int64_t plane, const Box& box, float* pixels) const {
  // CFITSIO reads a box row by row, and whole rows much faster at once.
  if (const std::vector sizes = axes(); box.cols == sizes[0] && !number("ZNAXIS1"))
    return read_pixels((plane * sizes[1] + box.top) * box.cols, box.area(), pixels);
  file_->read_box(plane, box, pixels);
}
void FitsHdu::read_box(std::int64_t plane, const Box& box, std::int64_t* pixels) const {
  file_->read_box(plane, box, pixels);
}

std::int64_t FitsHdu::rows() const {
  LONGLONG count = 0;
  file_->call("read its header", fits_get_num_rowsll, file_->handle, &count);
  return count;
}

std::vector<FitsHdu::Column> FitsHdu::columns() const {
  int count = 0;
  file_->call("read its header", fits_get_num_cols, file_->handle, &count);
  std::vector<Column> columns;
  for (int i = 1; i <= count; ++i) {
    int type = 0;
    LONGLONG repeat = 0;
    file_->call("read its header", fits_get_eqcoltypell, file_->handle, i, &type, &repeat, nullptr);
    const bool real = type == TFLOAT || type == TDOUBLE;
    const bool integer =
        !real && type >= TBYTE && type <= TLONGLONG && type != TLOGICAL && type != TSTRING;
    columns.push_back(
        {text(fmt::format("TTYPE{}", i)).value_or(""), repeat, real || integer, integer});
    std::array<LONGLONG, 8> sizes{};
    int dimensions = 0;
    int status = 0;  // A wrong TDIM only matters to whoever needs the axes.
    if (fits_read_tdimll(file_->handle, i, sizes.size(), &dimensions, sizes.data(), &status) == 0) {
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
  file_->call("read its header", fits_get_eqcoltypell, file_->handle, number, nullptr, &repeat,
              nullptr);
  std::vector<Value> values(rows() * repeat);
  Value null = std::numeric_limits<Value>::quiet_NaN();
  int any_null = 0;
  file_->call("read a column", fits_read_col, file_->handle, kFitsType<Value>, number, 1, 1,
              std::ssize(values), &null, values.data(), &any_null);
  return values;
}

std::vector<std::string> FitsHdu::read_texts(std::size_t column) const {
  const auto number = static_cast<int>(column) + 1;
  int width = 0;
  file_->call("read its header", fits_get_col_display_width, file_->handle, number, &width);
  std::string cell(width + 1, '\0');
  char* start = cell.data();
  std::vector<std::string> texts(rows());
  for (std::int64_t row = 1; std::string & text : texts) {
    file_->call("read a column", fits_read_col_str, file_->handle, number, row++, 1, 1, nullptr,
                &start, nullptr);
    text = start;
  }
  return texts;
}

template std::vector<float> FitsHdu::read_column(std::size_t) const;
template std::vector<double> FitsHdu::read_column(std::size_t) const;
template std::vector<std::int64_t> FitsHdu::read_column(std::size_t) const;

}  // namespace skysharp::io
