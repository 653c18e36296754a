#pragma once

// The device's side of opsweep's protocol (device.proto), for a little-endian board. It needs only
// the C++17 standard library and POSIX, so it reads and writes the few protobuf fields itself.

#include <cstdint>
#include <cstdio>
#include <cstring>
#include <functional>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <unistd.h>

namespace opsweep {

struct Tensor {
  std::string name;
  std::string dtype;
  std::vector<int64_t> shape;
  std::string data;

  template <class T>
  std::vector<T> values() const {
    std::vector<T> result(data.size() / sizeof(T));
    data.copy(reinterpret_cast<char*>(result.data()), result.size() * sizeof(T));
    return result;
  }

  template <class T>
  static Tensor of(std::string dtype, std::vector<int64_t> shape, const std::vector<T>& values) {
    const auto* bytes = reinterpret_cast<const char*>(values.data());
    return {"", std::move(dtype), std::move(shape), {bytes, bytes + values.size() * sizeof(T)}};
  }
};

struct Case {
  std::string id;
  std::string op;
  std::string model;
  std::vector<Tensor> inputs;
  std::vector<std::string> options;
  /// Which inference of the model this is, from 0. A device should load the model for the first and
  /// keep it for the others, which follow at once.
  uint64_t inference = 0;
  /// The nodes whose placement is asked for.
  std::vector<std::string> nodes = {};
};

enum class Placed { unknown, native, folded, fallback, refused, skipped };

struct Result {
  Placed placed = Placed::unknown;
  std::vector<Tensor> outputs = {};
  std::string message = {};
  uint64_t cycles = 0;
  /// For a graph: those of the case's nodes that it can tell of.
  std::map<std::string, Placed> nodes = {};
  /// The inputs whose copies in the runtime's own buffers the inference changed.
  std::vector<std::string> written_inputs = {};
};

struct Device {
  std::string description;
  /// 0 for any number.
  uint32_t max_copies = 0;
  std::string arithmetic = {};
  /// Gets the --set values. It may throw to stop the run.
  std::function<void(const std::map<std::string, std::string>&)> open = [](auto&) {};
  /// Called after the previous copy crashed or hung.
  std::function<void()> reset = [] {};
  /// What it may be sent that is withheld by default, such as "graphs" or "open_sizes".
  std::vector<std::string> takes = {};
};

namespace wire {

inline uint64_t take_varint(std::string_view& bytes) {
  uint64_t value = 0;
  for (int shift = 0;; shift += 7) {
    const auto byte = static_cast<unsigned char>(bytes.at(0));
    bytes.remove_prefix(1);
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) {
      return value;
    }
  }
}

/// Each value of a string or message field.
inline std::vector<std::string> all(std::string_view message, uint64_t field) {
  std::vector<std::string> values;
  while (!message.empty()) {
    const uint64_t tag = take_varint(message);
    const uint64_t number = take_varint(message);
    if (tag % 8 == 2) {
      if (tag / 8 == field) {
        values.emplace_back(message.substr(0, number));
      }
      message = message.substr(number);
    }
  }
  return values;
}

inline std::string one(std::string_view message, uint64_t field) {
  const std::vector<std::string> values = all(message, field);
  return values.empty() ? "" : values.back();
}

inline uint64_t one_number(std::string_view message, uint64_t field) {
  uint64_t value = 0;
  while (!message.empty()) {
    const uint64_t tag = take_varint(message);
    const uint64_t number = take_varint(message);
    if (tag == field * 8) {
      value = number;
    } else if (tag % 8 == 2) {
      message = message.substr(number);
    }
  }
  return value;
}

inline std::string varint(uint64_t value) {
  return value < 0x80 ? std::string(1, static_cast<char>(value))
                      : static_cast<char>(value | 0x80) + varint(value >> 7);
}

inline std::string number(uint64_t field, uint64_t value) {
  return varint(field * 8) + varint(value);
}

inline std::string text(uint64_t field, const std::string& value) {
  return varint(field * 8 + 2) + varint(value.size()) + value;
}

inline std::string texts(uint64_t field, const std::vector<std::string>& values) {
  std::string message;
  for (const std::string& value : values) {
    message += text(field, value);
  }
  return message;
}

inline Case read_case(const std::string& message) {
  Case test{one(message, 1), one(message, 2), one(message, 3), {}, all(message, 5)};
  test.inference = one_number(message, 8);
  test.nodes = all(message, 6);
  for (const std::string& input : all(message, 4)) {
    test.inputs.push_back({one(input, 1), one(input, 2), {}, one(input, 4)});
    const std::string packed = one(input, 3);
    for (std::string_view sizes = packed; !sizes.empty();) {
      test.inputs.back().shape.push_back(static_cast<int64_t>(take_varint(sizes)));
    }
  }
  return test;
}

inline std::string write_result(const std::string& id, const Result& result) {
  std::string message = text(1, id) + number(3, static_cast<uint64_t>(result.placed)) +
                        number(4, result.cycles) + text(5, result.message);
  for (const Tensor& output : result.outputs) {
    std::string sizes;
    for (const int64_t size : output.shape) {
      sizes += number(3, size);
    }
    message += text(2, text(2, output.dtype) + sizes + text(4, output.data));
  }
  for (const auto& [name, placed] : result.nodes) {
    message += text(6, text(1, name) + number(2, static_cast<uint64_t>(placed)));
  }
  return text(2, message + texts(7, result.written_inputs));
}

template <class Run>
std::string answer(const std::string& request, const Device& device, Run& run) {
  for (const std::string& open : all(request, 1)) {
    std::map<std::string, std::string> settings;
    for (const std::string& setting : all(open, 2)) {
      settings[one(setting, 1)] = one(setting, 2);
    }
    device.open(settings);
    return text(1, number(1, 1) + text(2, device.description) + text(3, device.arithmetic) +
                       number(4, device.max_copies) + texts(7, device.takes));
  }
  for (const std::string& message : all(request, 2)) {
    Case test = read_case(message);
    const std::vector<Tensor> given = test.inputs;
    Result result = run(std::as_const(test));
    // A runtime that is handed these buffers may write to them.
    for (size_t i = 0; i < given.size(); ++i) {
      if (test.inputs[i].data != given[i].data) {
        result.written_inputs.push_back(given[i].name);
      }
    }
    return write_result(test.id, result);
  }
  for (const std::string& message : all(request, 3)) {
    return write_result(one(message, 1), {});  // it cannot place a case without running it
  }
  device.reset();
  return text(3, "");
}

}  // namespace wire

/// Answers with `run(const Case&)` until the input ends. From here on, whatever the program prints
/// goes to standard error. An exception fails its case as a crash.
template <class Run>
int serve(const Device& device, Run run) {
  std::FILE* replies = fdopen(dup(STDOUT_FILENO), "w");
  dup2(STDERR_FILENO, STDOUT_FILENO);
  struct {
    char magic[4];
    uint32_t size;
  } header{};
  while (std::fread(&header, sizeof header, 1, stdin) == 1) {
    std::string message(header.size, '\0');
    if (std::fread(message.data(), 1, header.size, stdin) != header.size) {
      return 1;
    }
    try {
      message = wire::answer(message, device, run);
    } catch (const std::exception& error) {
      message = wire::text(4, wire::text(1, error.what()));
    }
    header.size = static_cast<uint32_t>(message.size());
    std::fwrite(&header, sizeof header, 1, replies);
    std::fwrite(message.data(), 1, message.size(), replies);
    std::fflush(replies);
  }
  return 0;
}

}  // namespace opsweep
