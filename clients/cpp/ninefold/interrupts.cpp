#include "ninefold/interrupts.h"

#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <system_error>

namespace ninefold {
namespace {

// A signal handler may not take a lock, so it tells a thread through this pipe.
int pipe_ends[2];
std::atomic<bool> interrupted;

void on_signal(int) {
  if (interrupted.exchange(true) || write(pipe_ends[1], "!", 1) != 1) _exit(130);
}

}  // namespace

Interrupts::Interrupts(Inbox& inbox) {
  if (pipe(pipe_ends) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
  interrupted = false;
  former_interrupt_ = std::signal(SIGINT, on_signal);
  former_terminate_ = std::signal(SIGTERM, on_signal);
  thread_ = std::thread([&inbox] {
    char byte;
    if (read(pipe_ends[0], &byte, 1) == 1) inbox.push(Interrupted{});
  });
}

Interrupts::~Interrupts() {
  std::signal(SIGINT, former_interrupt_);
  std::signal(SIGTERM, former_terminate_);
  // A byte, not a close, since a child process of the bot may hold the pipe open.
  if (write(pipe_ends[1], "!", 1) != 1) std::terminate();
  thread_.join();
  close(pipe_ends[0]);
  close(pipe_ends[1]);
}

}  // namespace ninefold
