// The FITS standard 4.0, section 10.1.

#include "io/tile_compression.hpp"

#include <algorithm>
#include <array>
#include <span>

#include <fmt/format.h>
#include <zlib.h>

#include "core/stop.hpp"
#include "core/text.hpp"
#include "io/fits_file.hpp"
#include "skysharp/core/numbers.hpp"

namespace skysharp::io {
namespace {

/// Tiles at the far edges are smaller.
std::int64_t pixels_in_tile(const FITSfile& image, std::int64_t tile) {
  std::int64_t pixels = 1;
  for (int axis = 0; axis < image.zndim; ++axis) {
    const std::int64_t side = image.tilesize[axis];
    const std::int64_t tiles = divide_up(image.znaxis[axis], side);
    pixels *= std::min(side, image.znaxis[axis] - tile % tiles * side);
    tile /= tiles;
  }
  return pixels;
}

/// The first or the last tile in the row of tiles that holds a pixel.
std::int64_t tile_near(const FITSfile& image, std::int64_t pixel, bool last) {
  std::int64_t tile = 0;
  std::int64_t stride = 1;
  for (int axis = 0; axis < image.zndim; ++axis) {
    const std::int64_t length = image.znaxis[axis];
    const bool whole_row = axis == 0 && image.zndim > 1;
    tile += (whole_row ? (last ? length - 1 : 0) : pixel % length) / image.tilesize[axis] * stride;
    stride *= divide_up(length, image.tilesize[axis]);
    pixel /= length;
  }
  return tile;
}

/// An Hcompress stream begins with two magic bytes and its own two sides.
bool has_size(std::span<const unsigned char> stream, std::uint64_t pixels) {
  const auto side = [&](std::size_t first) {
    std::uint64_t value = 0;
    for (const unsigned char byte : stream.subspan(first, 4)) value = 256 * value + byte;
    return value;
  };
  return stream.size() >= 10 && side(2) * side(6) == pixels;
}

/// CFITSIO 4.2 takes a gzip stream that does not end for one that needs more memory, for ever.
bool ends(std::span<unsigned char> stream) {
  constexpr int kWithGzipHeader = MAX_WBITS + 16;
  z_stream state{};
  inflateInit2(&state, kWithGzipHeader);
  state.next_in = stream.data();
  state.avail_in = stream.size();
  std::vector<unsigned char> scratch(1 << 16);
  int status = Z_OK;
  while (status == Z_OK) {
    state.next_out = scratch.data();
    state.avail_out = scratch.size();
    status = inflate(&state, Z_NO_FLUSH);
  }
  inflateEnd(&state);
  return status == Z_STREAM_END;
}

bool is_sound(fitsfile* handle, std::int64_t tile) {
  const FITSfile& image = *handle->Fptr;
  LONGLONG length = 0;
  int status = 0;
  fits_read_descriptll(handle, image.cn_compressed, tile + 1, &length, nullptr, &status);
  if (status != 0 || length < 0 || length > image.heapsize) return false;
  if (length == 0) return true;  // It is stored in another column.
  if (image.compress_type != HCOMPRESS_1 && image.compress_type != GZIP_1 &&
      image.compress_type != GZIP_2)
    return true;
  std::vector<unsigned char> stream(length);
  fits_read_col(handle, TBYTE, image.cn_compressed, tile + 1, 1, length, nullptr, stream.data(),
                nullptr, &status);
  return status == 0 &&
         (image.compress_type == HCOMPRESS_1 ? has_size(stream, pixels_in_tile(image, tile))
                                             : ends(stream));
}

}  // namespace

bool matches_datasum(fitsfile* handle) {
  constexpr LONGLONG kRecordBytes = 2880;
  constexpr LONGLONG kRecordsAtOnce = 4096;
  const auto declared =
      parse_number<unsigned long>(trimmed(keyword_text(handle, "DATASUM").value_or("")));
  if (declared.value_or(0) == 0) return true;
  LONGLONG start = 0;
  LONGLONG end = 0;
  int status = 0;
  fits_get_hduaddrll(handle, nullptr, &start, &end, &status);
  unsigned long sum = 0;
  ffmbyt(handle, start, /*err_mode=*/0, &status);
  for (LONGLONG left = (end - start) / kRecordBytes; left > 0; left -= kRecordsAtOnce) {
    stop_if_overdue();
    ffcsum(handle, std::min(left, kRecordsAtOnce), &sum, &status);
  }
  return status == 0 && sum == declared;
}

std::string header_fault(fitsfile* handle) {
  const FITSfile& image = *handle->Fptr;
  constexpr std::array kDepths{8, 16, 32, 64, -32, -64};
  if (!std::ranges::contains(kDepths, image.zbitpix)) return "its ZBITPIX is not a FITS type";
  double tiles = 1;
  for (int axis = 0; axis < image.zndim; ++axis) {
    if (image.tilesize[axis] < 1 || image.znaxis[axis] < 1)
      return fmt::format("its ZTILE{0} or ZNAXIS{0} is not positive", axis + 1);
    tiles *= static_cast<double>(divide_up(image.znaxis[axis], image.tilesize[axis]));
  }
  if (tiles != static_cast<double>(image.numrows)) return "its tiles do not cover its image";
  if (image.compress_type == RICE_1 && image.rice_blocksize < 1)
    return "its Rice block size is not positive";
  return "";
}

std::string tile_fault(fitsfile* handle, std::int64_t first, std::int64_t last,
                       std::vector<bool>& checked) {
  const FITSfile& image = *handle->Fptr;
  checked.resize(image.numrows);
  for (std::int64_t tile = tile_near(image, first, false); tile <= tile_near(image, last, true);
       ++tile) {
    if (checked[tile]) continue;
    if (!is_sound(handle, tile)) return fmt::format("its tile {} cannot be unpacked", tile + 1);
    checked[tile] = true;
  }
  return "";
}

}  // namespace skysharp::io
