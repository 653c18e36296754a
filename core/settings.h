#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace opsweep {

using Settings = std::map<std::string, std::string>;

/// Parses "KEY=VALUE" arguments. `option` names their flag in errors.
Settings parse_settings(const std::vector<std::string>& pairs, std::string_view option);

/// Reads a device's settings into its configuration, and rejects those that nothing read.
class SettingsReader {
 public:
  explicit SettingsReader(Settings settings) : unread_(std::move(settings)) {}

  /// Leaves `value` alone if the setting is absent.
  void read(const std::string& key, int64_t& value, int64_t least, int64_t most);
  void read(const std::string& key, double& value, double least, double most);
  /// Any text is allowed if there are no choices.
  void read(const std::string& key, std::string& value,
            const std::vector<std::string>& choices = {});
  void finish(std::string_view device) const;

 private:
  template <class Number>
  void read_number(const std::string& key, Number& value, Number least, Number most);

  Settings unread_;
  std::vector<std::string> known_;
};

}  // namespace opsweep
