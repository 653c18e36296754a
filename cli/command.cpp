#include "command.h"

#include "core/error.h"
#include "core/text.h"

namespace opsweep {

Arguments operator+(Arguments arguments, const Arguments& more) {
  arguments.insert(arguments.end(), more.begin(), more.end());
  return arguments;
}

std::vector<std::string> Given::all(const std::string& name) const {
  return has(name) ? values.at(name) : std::vector<std::string>();
}

std::string Given::text(const std::string& name, const std::string& absent) const {
  return has(name) ? values.at(name).back() : absent;
}

std::optional<int64_t> Given::integer(const std::string& name, int64_t least, int64_t most) const {
  const auto value = parse_number<int64_t>(text(name));
  if (has(name) && (!value || *value < least || *value > most)) {
    throw InputError("{} is '{}', not an integer from {} to {}", name, text(name), least, most);
  }
  return value;
}

std::optional<double> Given::positive_number(const std::string& name) const {
  const auto value = parse_number<double>(text(name));
  if (has(name) && !(value > 0)) {
    throw InputError("{} is '{}', not a positive number", name, text(name));
  }
  return value;
}

std::optional<double> Given::number_from_zero(const std::string& name) const {
  const auto value = parse_number<double>(text(name));
  if (has(name) && !(value >= 0)) {
    throw InputError("{} is '{}', not a number from 0 up", name, text(name));
  }
  return value;
}

std::vector<double> Given::numbers(const std::string& name) const {
  std::vector<double> numbers;
  for (const std::string& word : all(name)) {
    const auto value = parse_number<double>(word);
    if (!value || !std::isfinite(*value)) {
      throw InputError("{} has '{}', which is not a number", name, word);
    }
    numbers.push_back(*value);
  }
  return numbers;
}

Registry<Command>& commands() {
  static Registry<Command> registry;
  return registry;
}

}  // namespace opsweep
