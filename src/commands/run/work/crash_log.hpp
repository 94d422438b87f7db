#pragma once

#include <cstdint>
#include <set>

#include "core/options.hpp"

namespace skysharp::commands {

/// Records the unit that a thread was working on when it crashed the process. A kill from outside
/// blames no unit. A process has one log at a time.
class CrashLog {
 public:
  explicit CrashLog(const Path& file);
  CrashLog(const CrashLog&) = delete;
  CrashLog& operator=(const CrashLog&) = delete;
  ~CrashLog();

  /// The units that have crashed earlier jobs twice.
  [[nodiscard]] static std::set<std::int64_t> repeat_offenders(const Path& file);

  /// Names the calling thread's unit for as long as it lives.
  class Suspect {
   public:
    explicit Suspect(std::int64_t unit);
    Suspect(const Suspect&) = delete;
    Suspect& operator=(const Suspect&) = delete;
    ~Suspect();
  };
};

}  // namespace skysharp::commands
