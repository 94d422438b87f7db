// The kinds of Field.

#pragma once

#include "survey/field.hpp"

namespace skysharp::survey {

std::unique_ptr<Field> open_image_field(const FieldSettings& settings,
                                        std::optional<Positions> detected);
std::unique_ptr<Field> open_stamp_cube(const FieldSettings& settings);
std::unique_ptr<Field> open_meds(const FieldSettings& settings);

/// A field whose units are runs of consecutive rows.
class SequentialField : public Field {
 public:
  [[nodiscard]] Partition partition() const final { return {size()}; }
  [[nodiscard]] std::vector<Source> sources(std::size_t unit) const final;

 protected:
  [[nodiscard]] virtual std::int64_t size() const = 0;
  [[nodiscard]] virtual Source source(std::int64_t row) const = 0;
};

}  // namespace skysharp::survey
