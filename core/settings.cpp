#include "core/settings.h"

#include <algorithm>

#include "core/error.h"
#include "core/text.h"

namespace opsweep {

Settings parse_settings(const std::vector<std::string>& pairs, std::string_view option) {
  Settings settings;
  for (const std::string& pair : pairs) {
    const size_t equals = pair.find('=');
    if (equals == 0 || equals == std::string::npos) {
      throw InputError("{} '{}' is not of the form KEY=VALUE", option, pair);
    }
    settings[pair.substr(0, equals)] = pair.substr(equals + 1);
  }
  return settings;
}

template <class Number>
void SettingsReader::read_number(const std::string& key, Number& value, Number least, Number most) {
  known_.push_back(key);
  const auto setting = unread_.extract(key);
  if (setting.empty()) {
    return;
  }
  const std::string& text = setting.mapped();
  const auto number = parse_number<Number>(text);
  if (!number || !(least <= *number && *number <= most)) {
    throw InputError("setting {} is '{}', not {} from {} to {}", key, text,
                     std::is_integral_v<Number> ? "an integer" : "a number", least, most);
  }
  value = *number;
}

void SettingsReader::read(const std::string& key, int64_t& value, int64_t least, int64_t most) {
  read_number(key, value, least, most);
}

void SettingsReader::read(const std::string& key, double& value, double least, double most) {
  read_number(key, value, least, most);
}

void SettingsReader::read(const std::string& key, std::string& value,
                          const std::vector<std::string>& choices) {
  known_.push_back(key);
  if (const auto setting = unread_.extract(key)) {
    value = setting.mapped();
    if (!choices.empty() && std::ranges::find(choices, value) == choices.end()) {
      throw InputError("setting {} is '{}', not one of {}", key, value, fmt::join(choices, ", "));
    }
  }
}

void SettingsReader::finish(std::string_view device) const {
  if (!unread_.empty()) {
    const std::string& key = unread_.begin()->first;
    throw InputError("device {} has no setting '{}' (it has: {}){}", device, key,
                     known_.empty() ? "none" : fmt::format("{}", fmt::join(known_, ", ")),
                     suggestion(key, known_));
  }
}

}  // namespace opsweep
