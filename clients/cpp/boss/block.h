// A large array of zeros, on huge pages where the system has them: a search jumps all over it.
#pragma once

#include <sys/mman.h>

#include <cstring>
#include <new>

namespace boss {

template <typename Item>
class Block {
 public:
  // Touches every page, so that no move waits for one.
  explicit Block(size_t size) : size_(size) {
    void* start =
        mmap(nullptr, bytes(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
    madvise(start, bytes(), MADV_HUGEPAGE);
#endif
    items_ = static_cast<Item*>(std::memset(start, 0, bytes()));
  }
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;
  ~Block() { munmap(items_, bytes()); }

  size_t size() const { return size_; }
  Item& operator[](size_t index) { return items_[index]; }
  const Item& operator[](size_t index) const { return items_[index]; }

 private:
  size_t bytes() const { return size_ * sizeof(Item); }

  size_t size_;
  Item* items_;
};

}  // namespace boss
