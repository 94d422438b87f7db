// Values as bytes, for other ranks and for later jobs of the same version.

#pragma once

#include <sstream>
#include <string>

#include <cereal/archives/binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/vector.hpp>

#include "parallel/world.hpp"
#include "skysharp/core/image.hpp"
#include "skysharp/core/path.hpp"

namespace cereal {

// Constrained, since any text would convert to a path.
template <class Archive, std::same_as<skysharp::Path> Path>
void save(Archive& archive, const Path& path) {
  archive(path.native());
}
template <class Archive, std::same_as<skysharp::Path> Path>
void load(Archive& archive, Path& path) {
  std::string text;
  archive(text);
  path = std::move(text);
}

template <class Archive>
void serialize(Archive& archive, Eigen::Vector2d& point) {
  archive(point.x(), point.y());
}

template <class Archive>
void serialize(Archive& archive, skysharp::Box& box) {
  archive(box.top, box.left, box.rows, box.cols);
}

}  // namespace cereal

namespace skysharp::parallel {

template <class... Values>
std::string pack(const Values&... values) {
  std::ostringstream bytes;
  cereal::BinaryOutputArchive{bytes}(values...);
  return std::move(bytes).str();
}

template <class Value>
Value unpack(std::string bytes) {
  std::istringstream stream(std::move(bytes));
  Value value{};
  cereal::BinaryInputArchive{stream}(value);
  return value;
}

/// Gives every rank the value that rank 0 has.
template <class Value>
void broadcast(const World& world, Value& value) {
  if (world.size() == 1) return;
  std::vector<std::string> bytes;
  if (world.root()) bytes = {pack(value)};
  bytes = world.join(bytes);
  if (!world.root()) value = unpack<Value>(std::move(bytes[0]));
}

/// Gives every rank all the ranks' entries. Of those with one key, the lowest rank's counts.
template <class Key, class Value>
void unite(const World& world, std::map<Key, Value>& entries) {
  if (world.size() == 1) return;
  for (std::string& bytes : world.join(std::vector{pack(std::exchange(entries, {}))}))
    entries.merge(unpack<std::map<Key, Value>>(std::move(bytes)));
}

}  // namespace skysharp::parallel
