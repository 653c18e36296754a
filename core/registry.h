#pragma once

#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace opsweep {

/// Named entries that source files add as their library loads, so there is no list to forget.
template <class Entry>
class Registry {
 public:
  using Entries = std::map<std::string, Entry, std::less<>>;

  /// Returns true, so that a namespace-scope constant can hold the call.
  bool add(std::initializer_list<std::pair<std::string, Entry>> entries) {
    for (const auto& [name, entry] : entries) {
      if (!entries_.emplace(name, entry).second) {
        throw std::logic_error(name + " is registered twice");
      }
    }
    return true;
  }

  const Entry* find(std::string_view name) const {
    const auto found = entries_.find(name);
    return found == entries_.end() ? nullptr : &found->second;
  }

  std::vector<std::string> names() const {
    std::vector<std::string> result;
    result.reserve(entries_.size());
    for (const auto& entry : entries_) {
      result.push_back(entry.first);
    }
    return result;
  }

  const Entries& entries() const { return entries_; }

 private:
  Entries entries_;
};

}  // namespace opsweep
