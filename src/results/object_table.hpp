#pragma once

#include "io/table_reader.hpp"
#include "results/output_file.hpp"

namespace skysharp::results {

/// Whatever columns an output has: the usual ones in their usual order, then the others.
class ObjectTable final : public io::TableReader {
 public:
  struct Description {
    std::string name;     ///< unique in any letter case: a copied FLUX is FLUX_input
    std::string dataset;  ///< in /objects
    Type type;
    std::string unit;
    std::string meaning;

    [[nodiscard]] bool whole() const { return type != Type::float32 && type != Type::float64; }
  };

  /// The file must outlive it.
  explicit ObjectTable(OutputFile& file);

  [[nodiscard]] const std::vector<Description>& descriptions() const { return descriptions_; }
  /// Makes the table stand for these rows of the file. At first it has none.
  void move_to(std::int64_t first, std::int64_t count) {
    first_ = first;
    count_ = count;
  }
  template <class Value>
  [[nodiscard]] std::vector<Value> values(const Description& column) const {
    return file_.column<Value>(column.dataset, first_, count_);
  }

  [[nodiscard]] std::int64_t rows() const override { return count_; }
  [[nodiscard]] std::vector<double> numbers(Column column) const override;
  [[nodiscard]] std::optional<std::vector<std::int64_t>> integers(Column column) const override;

 private:
  OutputFile& file_;
  std::vector<Description> descriptions_;
  std::int64_t first_ = 0;
  std::int64_t count_ = 0;
};

}  // namespace skysharp::results
