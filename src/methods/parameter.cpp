#include "methods/parameter.hpp"

#include <algorithm>

#include "methods/method.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp::methods {
namespace {

std::string name_of(const AnyParameter& parameter) {
  return std::visit([](const auto& typed) { return typed.name; }, parameter);
}

/// Each once, although several methods may take it.
template <class Visitor>
void for_each_parameter(Visitor visit) {
  std::map<std::string, const AnyParameter*> by_name;
  for (const Method& method : all_methods()) {
    for (const AnyParameter& parameter : method.parameters)
      by_name[name_of(parameter)] = &parameter;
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
        std::ranges::count(find_method(method).parameters, parameter.name, name_of) == 0)
      throw InputError(method + " takes no --" + parameter.name);
  });
}

}  // namespace skysharp::methods
