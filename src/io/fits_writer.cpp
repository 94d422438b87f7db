#include "io/fits_writer.hpp"

#include <cerrno>
#include <cstring>
#include <stdexcept>
#include <utility>

#include <fcntl.h>
#include <unistd.h>

#include "io/cfitsio.hpp"
#include "io/descriptor.hpp"
#include "io/files.hpp"

namespace skysharp::io {

struct FitsWriter::File {
  template <class Function, class... Arguments>
  void call(Function function, Arguments... arguments) const {
    int status = 0;
    errno = 0;
    if (function(arguments..., &status) == 0) return;
    throw std::runtime_error(path.string() + ": cannot be written: " +
                             (errno != 0 ? std::strerror(errno) : fits_message(status)));
  }

  Path path;
  Path temporary = temporary_for(path);
  Descriptor folder{folder_of(temporary), O_PATH};
  fitsfile* handle = nullptr;
};

FitsWriter::FitsWriter(const Path& path) : file_(new File{path}) {
  remove(file_->temporary);
  file_->call(fits_create_diskfile, &file_->handle,
              (file_->folder.alias() / file_->temporary.filename()).c_str());
}

FitsWriter::~FitsWriter() {
  int status = 0;
  if (file_->handle != nullptr) fits_delete_file(file_->handle, &status);
  unlink(file_->temporary.c_str());
}

void FitsWriter::add_image(const std::vector<std::int64_t>& axes, const std::string& name) {
  std::vector<LONGLONG> sizes(axes.begin(), axes.end());
  file_->call(fits_create_imgll, file_->handle, FLOAT_IMG, static_cast<int>(sizes.size()),
              sizes.data());
  if (!name.empty()) set("EXTNAME", name);
}

void FitsWriter::write_pixels(std::int64_t first, Image pixels) {
  file_->call(fits_write_img, file_->handle, TFLOAT, first + 1, pixels.size(), pixels.data());
}

void FitsWriter::add_table(const std::string& name, std::int64_t rows,
                           const std::vector<Column>& columns) {
  file_->call(fits_create_tbl, file_->handle, BINARY_TBL, 0, 0, nullptr, nullptr, nullptr,
              name.c_str());
  for (int number = 0; Column column : columns) {
    const std::int64_t size = std::visit([](auto& all) { return std::ssize(all); }, column.values);
    std::string form = std::to_string(rows == 0 ? 1 : size / rows) + "KDE"[column.values.index()];
    file_->call(fits_insert_col, file_->handle, ++number, column.name.data(), form.data());
    if (!column.unit.empty()) set("TUNIT" + std::to_string(number), column.unit);
    if (!column.description.empty()) set("TCOMM" + std::to_string(number), column.description);
  }
  add_rows(rows, columns);
}

void FitsWriter::add_rows(std::int64_t rows, std::vector<Column> columns) {
  LONGLONG before = 0;
  file_->call(fits_get_num_rowsll, file_->handle, &before);
  // The file holds rows, so write all columns of as many as CFITSIO can buffer.
  long step = 0;
  file_->call(fits_get_rowsize, file_->handle, &step);
  for (std::int64_t first = 0; first < rows; first += step) {
    for (int number = 0; Column& column : columns) {
      std::visit(
          [&]<class Value>(std::vector<Value>& values) {
            const std::int64_t repeat = std::ssize(values) / rows;
            file_->call(fits_write_col, file_->handle, kFitsType<Value>, ++number,
                        before + first + 1, 1, std::min(step, rows - first) * repeat,
                        values.data() + first * repeat);
          },
          column.values);
    }
  }
}

void FitsWriter::set(const std::string& keyword,
                     const std::variant<std::int64_t, double, std::string>& value) {
  if (const auto* text = std::get_if<std::string>(&value)) {
    file_->call(fits_update_key_longstr, file_->handle, keyword.c_str(), text->c_str(), nullptr);
  } else if (const auto* real = std::get_if<double>(&value)) {
    file_->call(fits_update_key_dbl, file_->handle, keyword.c_str(), *real, -15, nullptr);
  } else {
    file_->call(fits_update_key_lng, file_->handle, keyword.c_str(), std::get<std::int64_t>(value),
                nullptr);
  }
}

void FitsWriter::add_card(const std::string& card) {
  file_->call(fits_write_record, file_->handle, card.c_str());
}

void FitsWriter::finish() {
  file_->call(fits_close_file, std::exchange(file_->handle, nullptr));
  publish(file_->temporary, file_->path);
}

}  // namespace skysharp::io
