#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/format.h>

namespace opsweep {

/// An exception whose message is formatted at the throw.
class Error : public std::runtime_error {
 public:
  template <class... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

/// A model, file or argument is wrong: exit status 2. Any other exception gives 3.
class InputError : public Error {
 public:
  using Error::Error;
};

/// A device will never answer.
class Hang : public Error {
 public:
  using Error::Error;
};

/// "; did you mean 'x'?" for the known name nearest to `name`, or nothing if none is near.
std::string suggestion(std::string_view name, const std::vector<std::string>& known);

}  // namespace opsweep
