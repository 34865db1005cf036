// While it lives, the first Ctrl-C or SIGTERM becomes an event, and the second ends the process.
#pragma once

#include <csignal>
#include <thread>

#include "ninefold/events.h"

namespace ninefold {

class Interrupts {
 public:
  explicit Interrupts(Inbox& inbox);
  ~Interrupts();

 private:
  void (*former_interrupt_)(int);
  void (*former_terminate_)(int);
  std::thread thread_;
};

}  // namespace ninefold
