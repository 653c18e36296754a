#pragma once

#include <bit>
#include <cstdint>
#include <vector>

namespace opsweep::causes {

/// Some of one operator's cases, by their places among them. Sets that meet have the same size.
class CaseSet {
 public:
  explicit CaseSet(size_t cases = 0) : words_((cases + width - 1) / width) {}

  void add(size_t place) { words_[place / width] |= uint64_t{1} << (place % width); }
  bool has(size_t place) const { return ((words_[place / width] >> (place % width)) & 1U) != 0; }

  int64_t count() const { return count_in(*this); }
  int64_t count_in(const CaseSet& other) const {
    int64_t shared = 0;
    for (size_t i = 0; i < words_.size(); ++i) {
      if (const uint64_t both = words_[i] & other.words_[i]; both != 0) {
        shared += std::popcount(both);
      }
    }
    return shared;
  }

  CaseSet operator&(const CaseSet& other) const {
    return combined(other, [](uint64_t one, uint64_t two) { return one & two; });
  }
  CaseSet operator|(const CaseSet& other) const {
    return combined(other, [](uint64_t one, uint64_t two) { return one | two; });
  }
  CaseSet operator-(const CaseSet& other) const {
    return combined(other, [](uint64_t one, uint64_t two) { return one & ~two; });
  }

  std::vector<size_t> places() const {
    std::vector<size_t> all;
    for (size_t i = 0; i < words_.size(); ++i) {
      for (uint64_t word = words_[i]; word != 0; word &= word - 1) {
        all.push_back(i * width + std::countr_zero(word));
      }
    }
    return all;
  }

 private:
  static constexpr size_t width = 64;

  CaseSet combined(const CaseSet& other, auto combine) const {
    CaseSet result = *this;
    for (size_t i = 0; i < words_.size(); ++i) {
      result.words_[i] = combine(words_[i], other.words_[i]);
    }
    return result;
  }

  std::vector<uint64_t> words_;
};

}  // namespace opsweep::causes
