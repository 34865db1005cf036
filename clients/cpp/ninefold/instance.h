// The heart of the client: one loop that hears the arena, the bot and Ctrl-C.
#pragma once

#include <optional>

#include "ninefold/connection.h"
#include "ninefold/events.h"
#include "ninefold/games.h"
#include "ninefold/interrupts.h"
#include "ninefold/thinkers.h"

namespace ninefold {

class Instance {
 public:
  Instance(const Options& options, const Bot& bot);

  // Returns the exit code.
  int play();

 private:
  void handle(const Opened&);
  void handle(const v1::PlayResponse& response);
  void handle(const Lost&);
  void handle(const Ended& ended);
  void handle(const Answered& answered);
  void handle(const Interrupted&);
  void expect_message();

  const v1::Hello hello_;
  Inbox inbox_;
  Interrupts interrupts_;
  Thinkers thinkers_;
  Connection connection_;
  Games games_;
  v1::PlayRequest ready_;  // What the next message will carry.
  bool has_stream_ = false;
  bool draining_ = false;
  std::chrono::milliseconds patience_{0};  // 0 if silence means nothing.
  Clock::time_point silent_at_ = Clock::time_point::max();
  std::optional<int> exit_code_;
};

}  // namespace ninefold
