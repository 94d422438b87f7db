#pragma once

#include <string>

#include "io/npy.hpp"
#include "io/table_reader.hpp"
#include "skysharp/core/error.hpp"
#include "survey/selection.hpp"

namespace skysharp::testing {

/// Gives the same bytes to each of the parsers that we wrote. Whatever they are, a parser must
/// either accept them or throw InputError.
inline void exercise_parsers(const std::string& bytes) {
  const auto attempt = [](auto action) {
    try {
      action();
      return true;
    } catch (const InputError&) {
      return false;
    }
  };
  attempt([&] {
    const auto table = io::parse_text_table(bytes, "table");
    for (const std::string& name : table->names()) {
      const io::TableReader::Column column = table->require({name + "_1", name});
      static_cast<void>(table->integers(column));
      static_cast<void>(table->numbers(column));
    }
  });
  attempt([&] { survey::select_rows(*io::parse_text_table("A B\n1 2.5\n", "table"), bytes); });
  attempt([&] { io::parse_npy_header(bytes, bytes.size() + 1000, "npy"); });
  attempt([&] { io::Location::parse(bytes); });
}

}  // namespace skysharp::testing
