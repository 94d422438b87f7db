// PSFEx models: images weighted by a polynomial in groups of variables.

#include <cmath>

#include <fmt/format.h>

#include "core/limits.hpp"
#include "core/text.hpp"
#include "io/fits.hpp"
#include "psf/cleaning.hpp"
#include "skysharp/core/error.hpp"
#include "survey/psf_files.hpp"

namespace skysharp::survey {
namespace {

constexpr int kMostVariables = 8;
constexpr int kHighestDegree = 32;

struct Variable {
  std::size_t source;  ///< 0 for x, 1 for y, and then the catalogue's columns
  int group;
  double zero;
  double scale;
};

using Powers = std::vector<int>;

double required(const io::FitsHdu& table, const std::string& keyword) {
  const auto value = table.number(keyword);
  if (!value) throw InputError(table.name(), "is not a PSFEx model: it has no " + keyword);
  return *value;
}

int required_count(const io::FitsHdu& table, const std::string& keyword, int low, int high) {
  const double value = required(table, keyword);
  if (!(value >= low && value <= high)) {
    throw InputError(table.name(),
                     fmt::format("{} is {}, outside {} to {}", keyword, value, low, high));
  }
  return static_cast<int>(value);
}

std::size_t source_of(const std::string& name, std::vector<std::string>& columns) {
  for (const char* kind : {"", "WIN", "PEAK", "PSF", "MODEL"}) {
    for (const std::size_t axis : {0, 1}) {
      const std::string position = fmt::format("{}{}_IMAGE", "XY"[axis], kind);
      if (same_name(name, position) || same_name(name, position + "_DBL")) return axis;
    }
  }
  columns.push_back(name);
  return 1 + columns.size();
}

/// Every product whose degree within each group is allowed. The first variable varies fastest.
std::vector<Powers> list_terms(const std::vector<Variable>& variables,
                               std::vector<int> spare_degrees, std::size_t most) {
  std::vector<Powers> terms;
  Powers powers(variables.size());
  for (std::size_t carry = 0; terms.size() <= most;) {
    terms.push_back(powers);
    for (carry = 0; carry < variables.size(); ++carry) {
      int& spare = spare_degrees[variables[carry].group];
      if (spare > 0) {
        --spare;
        ++powers[carry];
        break;
      }
      spare += powers[carry];
      powers[carry] = 0;
    }
    if (carry == variables.size()) break;
  }
  return terms;
}

std::vector<PsfImage> read_images(const io::FitsHdu& table) {
  const double step = required(table, "PSF_SAMP");
  if (!(step > 0) || table.number("ACCEPTED") == 0) {
    throw InputError(table.name(), "is a PSFEx model that was fitted to no stars");
  }
  const std::vector columns = table.columns();
  const auto mask = std::ranges::find_if(
      columns, [](const auto& column) { return same_name(column.name, "PSF_MASK"); });
  if (mask == columns.end() || table.rows() != 1)
    throw InputError(table.name(), "is not a PSFEx model: it has no PSF_MASK");
  // Some surveys keep only the column's own axes, and others only the keywords.
  const auto side = [&](std::size_t axis) -> Index {
    if (mask->axes.size() > 1) return mask->axes[axis];
    return required_count(table, fmt::format("PSFAXIS{}", axis + 1), 1, kLargestStamp);
  };
  const Index cols = side(0);
  const Index rows = side(1);
  check_resampling(rows, cols, step, table.name());
  const Index count = mask->repeat / std::max<Index>(rows * cols, 1);
  if (count == 0 || count * rows * cols != mask->repeat) {
    throw InputError(table.name(), "has a PSF_MASK of another size than its header declares");
  }
  const std::vector values = table.read_column<float>(mask - columns.begin());
  std::vector<Image> terms(count);
  for (Index i = 0; i < count; ++i)
    terms[i] = Eigen::Map<const Image>(&values[i * rows * cols], rows, cols);
  std::vector images = psf::clean(std::move(terms), step);
  if (psf_fault(images[0].pixels) != nullptr) {
    throw InputError(table.name(), "holds a PSF that is empty, negative or not finite");
  }
  return images;
}

}  // namespace

bool is_psfex(const io::Location& location) {
  if (!io::is_fits(location.file)) return false;
  return io::FitsHdu::list(location, io::FitsHdu::Kind::image).empty() &&
         !io::FitsHdu::list(location, io::FitsHdu::Kind::table).empty();
}

psf::Model read_psfex(const io::Location& location) {
  const io::FitsHdu table(location, io::FitsHdu::Kind::table);
  psf::Model model;
  model.images = read_images(table);

  std::vector<Variable> variables;
  std::vector<int> degrees;
  if (model.images.size() > 1) {
    const int groups = required_count(table, "POLNGRP", 1, kMostVariables);
    for (int i = 1; i <= groups; ++i) {
      degrees.push_back(required_count(table, fmt::format("POLDEG{}", i), 0, kHighestDegree));
    }
    for (int i = 1; i <= kMostVariables && table.number(fmt::format("POLGRP{}", i)); ++i) {
      const std::string name =
          table.text(fmt::format("POLNAME{}", i)).value_or(i == 1 ? "X_IMAGE" : "Y_IMAGE");
      variables.push_back({source_of(name, model.columns),
                           required_count(table, fmt::format("POLGRP{}", i), 1, groups) - 1,
                           required(table, fmt::format("POLZERO{}", i)),
                           required(table, fmt::format("POLSCAL{}", i))});
    }
  }
  const std::vector<Powers> powers = list_terms(variables, degrees, model.images.size());
  if (powers.size() != model.images.size()) {
    throw InputError(table.name(), "has a polynomial that does not match its number of images");
  }
  model.ranges.resize(2 + model.columns.size());
  for (const Variable& variable : variables)
    model.ranges[variable.source] = {variable.zero, std::abs(variable.scale)};
  model.terms = [variables, powers](std::span<const double> values) {
    std::vector<psf::Model::Term> terms;
    for (const Powers& term : powers) {
      double weight = 1;
      for (std::size_t i = 0; i < variables.size(); ++i) {
        weight *= std::pow((values[variables[i].source] - variables[i].zero) / variables[i].scale,
                           term[i]);
      }
      terms.push_back({terms.size(), weight});
    }
    return terms;
  };
  return model;
}

}  // namespace skysharp::survey
