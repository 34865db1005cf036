// The threads that call the bot, so that the stream is served while it thinks.
#pragma once

#include <deque>
#include <thread>

#include "ninefold/events.h"

namespace ninefold {

class Thinkers {
 public:
  Thinkers(int count, const Bot& bot, Inbox& inbox);
  ~Thinkers();

  // Queues the new turns, and drops every waiting turn that is no longer open.
  void update(const std::vector<Turn>& turns, const std::function<bool(const Turn&)>& is_open);

  // Starts on no more turns. False if the bot is still thinking about one.
  bool stop();

 private:
  struct Waiting {
    Turn turn;
    Clock::time_point arrived;
  };

  void work();

  const Bot& bot_;
  Inbox& inbox_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Waiting> waiting_;
  int thinking_ = 0;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace ninefold
