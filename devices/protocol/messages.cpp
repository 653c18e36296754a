#include "devices/protocol/messages.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <climits>

#include <fcntl.h>

namespace opsweep {
namespace {

constexpr std::string_view magic = "OPSW";

constexpr std::array<std::pair<Placement, protocol::Result::Placed>, 4> placements{{
    {Placement::native, protocol::Result::NATIVE},
    {Placement::folded, protocol::Result::FOLDED},
    {Placement::fallback, protocol::Result::FALLBACK},
    {Placement::refused, protocol::Result::REFUSED},
}};

/// `seen` and whatever has already arrived after it, made printable.
std::string stray_output(std::FILE* stream, std::string seen) {
  fcntl(fileno(stream), F_SETFL, O_NONBLOCK);
  std::array<char, 200> rest{};
  seen.append(rest.data(), std::fread(rest.data(), 1, rest.size(), stream));
  seen = seen.substr(0, seen.find(magic));
  std::ranges::replace_if(seen, [](unsigned char byte) { return std::isprint(byte) == 0; }, ' ');
  return seen;
}

void check_version(uint32_t version) {
  if (version != protocol_version) {
    throw Error("the other end speaks version {} of the device protocol, not {}", version,
                protocol_version);
  }
}

void encode_tensor(const Tensor& tensor, protocol::Tensor& message) {
  message.set_dtype(std::string(name_of(tensor.dtype())));
  message.mutable_shape()->Add(tensor.shape().begin(), tensor.shape().end());
  message.set_data(tensor.chars().data(), tensor.chars().size());
}

Tensor decode_tensor(const protocol::Tensor& message) {
  const std::optional<DType> dtype = parse_dtype(message.dtype());
  if (!dtype) {
    throw Error("malformed tensor: unknown type '{}'", message.dtype());
  }
  try {
    return Tensor::of_bytes({*dtype, {message.shape().begin(), message.shape().end()}},
                            message.data());
  } catch (const InputError& error) {
    throw Error("malformed tensor: {}", error.what());
  }
}

protocol::Result::Placed encode_placement(std::optional<Placement> placement) {
  const auto* found =
      std::ranges::find_if(placements, [&](const auto& pair) { return pair.first == placement; });
  return found == placements.end() ? protocol::Result::UNKNOWN : found->second;
}

std::optional<Placement> decode_placement(protocol::Result::Placed placed) {
  if (!protocol::Result::Placed_IsValid(placed)) {
    throw Error("malformed result: placement {}", static_cast<int>(placed));
  }
  const auto* found =
      std::ranges::find_if(placements, [&](const auto& pair) { return pair.second == placed; });
  return found == placements.end() ? std::nullopt : std::optional(found->first);
}

template <class Repeated>
std::vector<std::string> texts(const Repeated& field) {
  return {field.begin(), field.end()};
}

}  // namespace

bool write_message(std::FILE* stream, const google::protobuf::MessageLite& message) {
  const size_t size = message.ByteSizeLong();
  if (size > INT_MAX) {
    throw Error("a message of {} bytes is above the protocol's 2 GiB", size);
  }
  std::string bytes(magic);
  for (int shift = 0; shift < 32; shift += 8) {
    bytes += static_cast<char>(size >> shift);
  }
  message.AppendToString(&bytes);
  return std::fwrite(bytes.data(), 1, bytes.size(), stream) == bytes.size() &&
         std::fflush(stream) == 0;
}

bool read_message(std::FILE* stream, google::protobuf::MessageLite& message) {
  // Byte by byte, so that a short stray line is noticed without waiting for more.
  std::string header;
  while (header.size() < magic.size() + 4) {
    const int byte = std::fgetc(stream);
    if (byte == EOF) {
      return false;
    }
    header += static_cast<char>(byte);
    if (!magic.starts_with(header.substr(0, magic.size()))) {
      throw Error("stray output where a message should begin (log to standard error): {}",
                  stray_output(stream, header));
    }
  }
  size_t size = 0;
  for (size_t i = header.size(); i-- > magic.size();) {
    size = size << 8 | static_cast<unsigned char>(header[i]);
  }
  if (size > INT_MAX) {
    throw Error("malformed message: its length of {} bytes is above 2 GiB", size);
  }
  // The buffer grows as bytes arrive, so a false length allocates nothing.
  std::string bytes;
  while (bytes.size() < size) {
    const size_t have = bytes.size();
    const size_t more = std::min(size - have, std::max<size_t>(have, 1 << 20));
    bytes.resize(have + more);
    if (std::fread(&bytes[have], 1, more, stream) != more) {
      return false;
    }
  }
  if (!message.ParseFromString(bytes)) {
    throw Error("malformed message: its {} bytes are not a {}", size, message.GetTypeName());
  }
  return true;
}

void encode(const Greeting& greeting, protocol::Open& message) {
  message.set_version(protocol_version);
  message.set_backend(greeting.backend);
  for (const auto& [key, value] : greeting.settings) {
    protocol::Setting& setting = *message.add_settings();
    setting.set_key(key);
    setting.set_value(value);
  }
}

Greeting decode(const protocol::Open& message) {
  check_version(message.version());
  Greeting greeting{.backend = message.backend()};
  for (const protocol::Setting& setting : message.settings()) {
    greeting.settings[setting.key()] = setting.value();
  }
  return greeting;
}

void encode(const Identity& identity, protocol::Identity& message) {
  message.set_version(protocol_version);
  message.set_description(identity.description);
  message.set_arithmetic(identity.arithmetic);
  message.set_max_copies(identity.max_copies.value_or(0));
  message.set_model_format(identity.model_format);
  message.mutable_domains()->Add(identity.domains.begin(), identity.domains.end());
  message.mutable_takes()->Add(identity.takes.begin(), identity.takes.end());
  message.set_no_values(!identity.computes_values);
}

Identity decode(const protocol::Identity& message) {
  check_version(message.version());
  const auto copies = static_cast<int>(std::min<uint32_t>(message.max_copies(), INT_MAX));
  return {message.description(),
          message.arithmetic(),
          copies > 0 ? std::optional(copies) : std::nullopt,
          message.model_format(),
          texts(message.domains()),
          texts(message.takes()),
          !message.no_values()};
}

void encode(const SentCase& test, protocol::Case& message) {
  message.set_id(test.id);
  message.set_op(test.op);
  message.set_model(test.model);
  for (const auto& [name, tensor] : test.inputs) {
    protocol::Tensor& input = *message.add_inputs();
    input.set_name(name);
    encode_tensor(tensor, input);
  }
  message.mutable_options()->Add(test.options.begin(), test.options.end());
  message.mutable_nodes()->Add(test.nodes.begin(), test.nodes.end());
  message.mutable_constants()->Add(test.constants.begin(), test.constants.end());
  message.set_inference(test.inference);
  message.set_inferences(test.inferences);
}

SentCase decode(const protocol::Case& message) {
  SentCase test{.id = message.id(),
                .op = message.op(),
                .model = message.model(),
                .options = texts(message.options()),
                .nodes = texts(message.nodes()),
                .constants = texts(message.constants()),
                .inference = static_cast<int>(message.inference()),
                .inferences = std::max(static_cast<int>(message.inferences()), 1)};
  for (const protocol::Tensor& input : message.inputs()) {
    test.inputs.emplace_back(input.name(), decode_tensor(input));
  }
  return test;
}

void encode(const Outcome& outcome, protocol::Result& message) {
  for (const Tensor& output : outcome.outputs) {
    encode_tensor(output, *message.add_outputs());
  }
  message.set_placed(outcome.skipped ? protocol::Result::SKIPPED
                                     : encode_placement(outcome.placed));
  for (const auto& [name, placement] : outcome.node_placements) {
    protocol::Result::NodePlacement& node = *message.add_nodes();
    node.set_node(name);
    node.set_placed(encode_placement(placement));
  }
  message.mutable_written_inputs()->Add(outcome.written_inputs.begin(),
                                        outcome.written_inputs.end());
  message.set_cycles(outcome.cycles.value_or(0));
  message.set_message(outcome.message);
}

Outcome decode(const protocol::Result& message) {
  if (message.cycles() > INT64_MAX) {
    throw Error("malformed result: cycles {}", message.cycles());
  }
  Outcome outcome{.placed = decode_placement(message.placed()),
                  .message = message.message(),
                  .skipped = message.placed() == protocol::Result::SKIPPED,
                  .written_inputs = texts(message.written_inputs())};
  std::ranges::transform(message.outputs(), std::back_inserter(outcome.outputs), decode_tensor);
  for (const protocol::Result::NodePlacement& node : message.nodes()) {
    if (const std::optional<Placement> placement = decode_placement(node.placed())) {
      outcome.node_placements[node.node()] = *placement;
    }
  }
  if (message.cycles() > 0) {
    outcome.cycles = static_cast<Cycles>(message.cycles());
  }
  return outcome;
}

}  // namespace opsweep
