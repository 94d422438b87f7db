// The options that methods declare.

#pragma once

#include <map>
#include <string>
#include <variant>
#include <vector>

#include "core/options.hpp"

namespace skysharp::methods {

/// An option of `run`. A method lists those that it takes, and the others are refused with it.
template <class Value>
struct Parameter {
  const char* name;
  Value usual;
  const char* help;
  Option::Range range{};
  std::vector<std::string> choices{};
};
using AnyParameter =
    std::variant<Parameter<std::int64_t>, Parameter<double>, Parameter<std::string>>;

/// The values that the user has given them.
class Arguments {
 public:
  template <class Value>
  [[nodiscard]] Value operator[](const Parameter<Value>& parameter) const {
    const auto given = values_.find(parameter.name);
    return given == values_.end() ? parameter.usual : std::get<Value>(given->second);
  }

  /// Those of all methods.
  Options options();
  /// Throws InputError if one was set that this method does not take.
  void check(const std::string& method) const;

 private:
  std::map<std::string, std::variant<std::int64_t, double, std::string>> values_;
};

}  // namespace skysharp::methods
