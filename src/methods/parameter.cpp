#include "methods/parameter.hpp"

#include <algorithm>
#include <stdexcept>

#include "methods/method.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp::methods {
namespace {

std::string name_of(const AnyParameter& parameter) {
  return std::visit([](const auto& typed) { return typed.name; }, parameter);
}

auto default_of(const AnyParameter& parameter) {
  using Value = std::variant<std::int64_t, double, std::string>;
  return std::visit([](const auto& typed) { return Value(typed.usual); }, parameter);
}

/// Each once, although several methods may take it.
template <class Visitor>
void for_each_parameter(Visitor visit) {
  std::map<std::string, const AnyParameter*> by_name;
  for (const Method& method : all_methods()) {
    for (const AnyParameter& parameter : method.parameters) {
      const auto [first, is_new] = by_name.emplace(name_of(parameter), &parameter);
      if (!is_new && default_of(*first->second) != default_of(parameter))
        throw std::logic_error("two methods disagree on the default of --" + first->first);
    }
  }
  for (const auto& [name, parameter] : by_name) std::visit(visit, *parameter);
}

}  // namespace

Options Arguments::options() {
  Options all;
  for_each_parameter([&]<class Value>(const Parameter<Value>& parameter) {
    auto& value = values_.try_emplace(parameter.name, parameter.usual).first->second;
    all.push_back(
        Option{parameter.name, &std::get<Value>(value), parameter.help, parameter.range}.one_of(
            parameter.choices));
  });
  return all;
}

void Arguments::check(const std::string& method) const {
  for_each_parameter([&](const auto& parameter) {
    if ((*this)[parameter] != parameter.usual &&
        !std::ranges::contains(find_method(method).parameters, parameter.name, name_of))
      throw InputError(method + " takes no --" + parameter.name);
  });
}

}  // namespace skysharp::methods
