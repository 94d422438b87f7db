#include "io/crash_trap.hpp"

#include <array>
#include <csetjmp>
#include <csignal>

namespace skysharp::io {
namespace {

constexpr std::array kFaults{SIGFPE, SIGSEGV, SIGBUS};

thread_local sigjmp_buf* way_out = nullptr;
std::array<struct sigaction, NSIG> earlier_handlers;

void restore_handlers() {
  for (const int signal : kFaults) sigaction(signal, &earlier_handlers[signal], nullptr);
}

void jump_out(int signal) {
  if (way_out != nullptr) siglongjmp(*way_out, 1);
  restore_handlers();  // The fault is another thread's.
  raise(signal);
}

}  // namespace

bool survives(const std::function<void()>& call) {
  struct sigaction action{};
  action.sa_handler = jump_out;
  for (const int signal : kFaults) sigaction(signal, &action, &earlier_handlers[signal]);
  sigjmp_buf here;
  volatile bool returned = false;
  if (sigsetjmp(here, 1) == 0) {
    way_out = &here;
    call();
    returned = true;
  }
  way_out = nullptr;
  restore_handlers();
  return returned;
}

}  // namespace skysharp::io
