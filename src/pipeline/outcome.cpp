#include "skysharp/pipeline/outcome.hpp"

#include <atomic>
#include <csignal>
#include <initializer_list>

namespace skysharp::pipeline {
namespace {

std::atomic<bool> signalled = false;

}  // namespace

void listen_for_stop_signals() {
  for (const int signal : {SIGUSR1, SIGTERM}) {
    std::signal(signal, [](int) { signalled = true; });
  }
}

bool stop_requested() { return signalled; }

}  // namespace skysharp::pipeline
