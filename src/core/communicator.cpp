#include "core/communicator.hpp"

#include <cstring>

namespace skysharp {

std::vector<std::string> Communicator::join(const std::vector<std::string>& mine) const {
  std::vector<char> packed;
  for (const std::string& text : mine) {
    const std::size_t size = text.size();
    packed.insert(packed.end(), reinterpret_cast<const char*>(&size),
                  reinterpret_cast<const char*>(&size + 1));
    packed.insert(packed.end(), text.begin(), text.end());
  }
  packed = join(packed);
  std::vector<std::string> all;
  for (std::size_t at = 0, size = 0; at < packed.size(); at += sizeof size + size) {
    std::memcpy(&size, &packed[at], sizeof size);
    all.emplace_back(packed.data() + at + sizeof size, size);
  }
  return all;
}

}  // namespace skysharp
