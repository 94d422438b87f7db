// NumPy's file format, as numpy.lib.format documents it.

#include "io/npy.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <fstream>
#include <memory>

#include <fmt/format.h>

#include "core/text.hpp"
#include "io/files.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp::io {
namespace {

constexpr std::size_t kLongestHeader = 65536;
/// Planes read at once from a cube in Fortran order, where each is spread over the whole file.
constexpr std::int64_t kFortranBytes = 64 << 20;

/// What stands between `open` and `close` after a key of the header's dictionary.
std::string_view value_of(std::string_view header, std::string_view key, char open, char close) {
  const std::size_t at = header.find(key);
  if (at == std::string_view::npos) return {};
  const std::size_t first = header.find(open, at + key.size());
  if (first == std::string_view::npos) return {};
  return trimmed(header.substr(first + 1, header.find(close, first + 1) - first - 1));
}

using Converter = void (*)(const char* bytes, Index stride, bool swap, Image& image);

template <class Value>
void convert(const char* bytes, Index stride, bool swap, Image& image) {
  for (Index i = 0; i < image.size(); ++i) {
    std::array<char, sizeof(Value)> item{};
    std::memcpy(item.data(), bytes + i * stride * sizeof(Value), sizeof(Value));
    if (swap) std::ranges::reverse(item);
    image(i) = static_cast<float>(std::bit_cast<Value>(item));
  }
}

Converter converter(char kind, std::size_t size) {
  using Entry = std::pair<std::string_view, Converter>;
  constexpr std::array kTypes{
      Entry{"f2", convert<Eigen::half>},   Entry{"f4", convert<float>},
      Entry{"f8", convert<double>},        Entry{"i2", convert<std::int16_t>},
      Entry{"i4", convert<std::int32_t>},  Entry{"i8", convert<std::int64_t>},
      Entry{"u1", convert<std::uint8_t>},  Entry{"u2", convert<std::uint16_t>},
      Entry{"u4", convert<std::uint32_t>},
  };
  const auto* found = std::ranges::find(kTypes, kind + std::to_string(size), &Entry::first);
  return found == kTypes.end() ? nullptr : found->second;
}

class NpyReader {
 public:
  NpyReader(const Path& file, const NpyHeader& header)
      : file_(file),
        stream_(file, std::ios::binary),
        header_(header),
        planes_(header.shape[0]),
        size_{0, 0, header.shape[1], header.shape[2]},
        convert_(converter(header.kind, header.item_size)) {}

  Image read(std::int64_t plane) {
    const bool swap = header_.big_endian != (std::endian::native == std::endian::big);
    const auto item = static_cast<Index>(header_.item_size);
    const Index pixels = size_.rows * size_.cols;
    if (!header_.fortran_order) {
      Image image(size_.rows, size_.cols);
      bytes_.resize(pixels * item);
      fetch(plane * pixels, pixels, bytes_.data());
      convert_(bytes_.data(), 1, swap, image);
      return image;
    }
    if (plane < first_held_ || plane >= first_held_ + held_) {
      first_held_ = plane;
      held_ = std::clamp<Index>(kFortranBytes / (pixels * item), 1, planes_ - plane);
      bytes_.resize(pixels * held_ * item);
      for (Index i = 0; i < pixels; ++i)
        fetch(i * planes_ + plane, held_, &bytes_[i * held_ * item]);
    }
    Image transposed(size_.cols, size_.rows);
    convert_(&bytes_[(plane - first_held_) * item], held_, swap, transposed);
    return transposed.transpose();
  }

 private:
  void fetch(Index first, Index count, char* to) {
    const auto item = static_cast<Index>(header_.item_size);
    stream_.seekg(static_cast<Index>(header_.data_offset) + first * item);
    if (!stream_.read(to, count * item)) throw InputError(file_, "cannot be read");
  }

  Path file_;
  std::ifstream stream_;
  NpyHeader header_;
  std::int64_t planes_;
  Box size_;
  Converter convert_;
  std::vector<char> bytes_;
  Index first_held_ = 0;
  Index held_ = 0;
};

}  // namespace

NpyHeader parse_npy_header(std::string_view start, std::size_t file_size, const std::string& name) {
  if (start.size() < 12) throw InputError(name, "is truncated within its header");
  const std::size_t text_offset = start[6] == 1 ? 10 : 12;
  std::size_t length = 0;
  for (std::size_t i = text_offset; i-- > 8;)
    length = length * 256 + static_cast<unsigned char>(start[i]);
  if (text_offset + length > start.size()) throw InputError(name, "is truncated within its header");
  const std::string_view text = start.substr(text_offset, length);

  const std::string_view type = value_of(text, "'descr'", '\'', '\'');
  NpyHeader header{.data_offset = text_offset + length, .shape = {}};
  if (type.size() == 3) {
    header.big_endian = type[0] == '>';
    header.kind = type[1];
    header.item_size = parse_number<std::size_t>(type.substr(2)).value_or(0);
  }
  if (converter(header.kind, header.item_size) == nullptr) {
    throw InputError(name, "does not hold an array of real numbers");
  }
  header.fortran_order = value_of(text, "'fortran_order'", ':', ',').starts_with("True");

  auto bytes = static_cast<double>(header.item_size);
  for (std::string_view rest = value_of(text, "'shape'", '(', ')'); !rest.empty();) {
    const std::size_t comma = std::min(rest.find(','), rest.size());
    const auto size = parse_number<std::int64_t>(trimmed(rest.substr(0, comma)));
    if (!size || *size < 0) throw InputError(name, "has a damaged header");
    header.shape.push_back(*size);
    bytes *= static_cast<double>(*size);
    rest = trimmed(rest.substr(std::min(comma + 1, rest.size())));
  }
  if (bytes > static_cast<double>(file_size - header.data_offset)) {
    throw InputError(name,
                     fmt::format("is truncated: its header declares {:.0f} bytes of data, and it "
                                 "holds {}",
                                 bytes, file_size - header.data_offset));
  }
  return header;
}

Planes open_npy(const Location& location) {
  const Path& file = location.file;
  NpyHeader header = parse_npy_header(read_start(file, kLongestHeader), readable_size(file), file);
  std::vector<std::int64_t>& shape = header.shape;
  if (shape.size() == 2) shape.insert(shape.begin(), 1);
  if (shape.size() != 3)
    throw InputError(file, fmt::format("has {} axes, not 2 or 3", shape.size()));
  if (std::ranges::min(shape) < 1) throw InputError(file, "has no pixels");
  const std::int64_t first = location.plane.value_or(0);
  if (first >= shape[0])
    throw InputError(location.text(), fmt::format("has only {} planes", shape[0]));
  return {location.text(), location.plane ? 1 : shape[0], Box{0, 0, shape[1], shape[2]},
          [reader = std::make_shared<NpyReader>(file, header), first](std::int64_t plane) {
            return reader->read(first + plane);
          }};
}

}  // namespace skysharp::io
