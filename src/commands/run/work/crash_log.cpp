#include "commands/run/work/crash_log.hpp"

#include <array>
#include <atomic>
#include <csignal>
#include <fstream>

#include <fcntl.h>
#include <unistd.h>

namespace skysharp::commands {
namespace {

constexpr std::array kCrashSignals{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
constexpr std::int64_t kNoSuspect = -1;

thread_local std::atomic<std::int64_t> suspect = kNoSuspect;
std::atomic_flag recorded;
Path log_file;
std::array<struct sigaction, NSIG> earlier_handlers;

void restore_handlers() {
  for (const int signal : kCrashSignals) sigaction(signal, &earlier_handlers[signal], nullptr);
}

void record_crash(int signal) {
  if (const std::int64_t unit = suspect; unit != kNoSuspect && !recorded.test_and_set()) {
    const int log = open(log_file.c_str(), O_WRONLY | O_CREAT | O_APPEND, 0666);
    if (write(log, &unit, sizeof unit) > 0) fsync(log);
  }
  restore_handlers();
  raise(signal);
}

}  // namespace

CrashLog::CrashLog(const Path& file) {
  log_file = file;
  struct sigaction action{};
  action.sa_handler = record_crash;
  for (const int signal : kCrashSignals) sigaction(signal, &action, &earlier_handlers[signal]);
}

CrashLog::~CrashLog() { restore_handlers(); }

std::set<std::int64_t> CrashLog::repeat_offenders(const Path& file) {
  std::set<std::int64_t> once;
  std::set<std::int64_t> twice;
  std::ifstream log(file, std::ios::binary);
  for (std::int64_t unit = 0; log.read(reinterpret_cast<char*>(&unit), sizeof unit);) {
    if (!once.insert(unit).second) twice.insert(unit);
  }
  return twice;
}

CrashLog::Suspect::Suspect(std::int64_t unit) { suspect = unit; }
CrashLog::Suspect::~Suspect() { suspect = kNoSuspect; }

}  // namespace skysharp::commands
