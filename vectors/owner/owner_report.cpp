#include "vectors/owner/owner_report.h"

#include <algorithm>
#include <sstream>

#include "core/operator_name.h"
#include "core/version.h"

namespace opsweep {
namespace {

constexpr size_t most_listed_nodes = 30;
constexpr int64_t most_listed_elements = 16;

/// Every name and message of a user or a device stands in such a block, where it stays text.
std::string code_block(const std::string& text) {
  std::string block = "\n";
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    std::ranges::replace_if(line, [](unsigned char letter) { return letter < ' '; }, ' ');
    block += "    " + line + "\n";
  }
  return block + "\n";
}

std::string_view failure_in_words(const Result& result) {
  switch (result.reason) {
    case Reason::mismatch:
      return "A wrong output, with no error";
    case Reason::crash:
      return "A crash";
    case Reason::timeout:
      return "A hang";
    case Reason::refused:
      return "A refusal of a valid model";
    case Reason::unexpected_fallback:
      return "A node within the documented limits is not accelerated";
    case Reason::beyond_limits:
      return "A node beyond the documented limits is accepted";
    case Reason::flaky:
      return "A failure in only some runs";
    case Reason::wrote_inputs:
      return "An input is overwritten";
    default:
      return result.failed() ? "A failure" : "A failure that did not recur in the last run";
  }
}

std::string setting_lines(const Evidence& evidence, const Target& target,
                          const SweepOptions& options) {
  std::string lines = fmt::format("Device:   {}\n", options.device.name);
  if (!evidence.device_description.empty()) {
    lines += fmt::format("          {}\n", evidence.device_description);
  }
  for (const auto& [key, value] : options.device.settings) {
    lines += fmt::format("Setting:  {}={}\n", key, value);
  }
  if (!options.device.reference.empty()) {
    lines += fmt::format("Expected: from {}\n", options.device.reference);
  }
  return lines + fmt::format("Case:     {}\nFound by: opsweep {}, target {}, seed {}\n",
                             evidence.result.id, version(), target.name, options.selection.seed);
}

std::string symptom_lines(const Result& result) {
  std::string lines = result.message.empty() ? "" : result.message + "\n";
  if (result.inference) {
    lines += fmt::format("In inference {} of one loaded model\n", *result.inference);
  }
  if (result.placed && *result.placed != result.documented) {
    lines += fmt::format("Documented: {}; placed: {}\n", documented_name(result.documented),
                         placed_name(*result.placed));
  }
  for (const MisplacedNode& node : result.misplaced) {
    lines += fmt::format("{} ({}): documented {}, placed {}\n", node.name, node.op,
                         documented_name(node.documented), placed_name(node.placed));
  }
  return lines.empty() ? "No message" : lines;
}

/// " <group = 2, pads = [1, 1]>". Tensors, types and bodies are left to the model's file.
std::string attribute_text(const Node& node) {
  std::vector<std::string> entries;
  for (const auto& [name, attribute] : node.attributes) {
    std::visit(
        [&]<class Held>(const Held& value) {
          if constexpr (std::is_arithmetic_v<Held> || std::is_same_v<Held, std::string>) {
            entries.push_back(fmt::format("{} = {}", name, value));
          } else if constexpr (std::ranges::range<Held>) {
            entries.push_back(fmt::format("{} = [{}]", name, fmt::join(value, ", ")));
          }
        },
        attribute);
  }
  return entries.empty() ? "" : fmt::format(" <{}> ", fmt::join(entries, ", "));
}

std::string node_lines(const Graph& graph) {
  std::string lines;
  for (size_t i = 0; i < std::min(graph.nodes.size(), most_listed_nodes); ++i) {
    const Node& node = graph.nodes[i];
    lines += fmt::format("{} = {}{}({})\n", fmt::join(node.outputs, ", "), public_name(node.op),
                         attribute_text(node), fmt::join(node.inputs, ", "));
  }
  return graph.nodes.size() > most_listed_nodes ? lines + "...\n" : lines;
}

std::string tensor_lines(std::string_view role, const std::vector<std::string>& names,
                         const std::vector<Tensor>& tensors) {
  std::string lines;
  for (size_t i = 0; i < std::min(names.size(), tensors.size()); ++i) {
    const Tensor& tensor = tensors[i];
    std::vector<std::string> elements;
    for (int64_t at = 0; at < std::min(tensor.size(), most_listed_elements); ++at) {
      elements.push_back(is_float(tensor.dtype()) || tensor.dtype() == DType::uint64
                             ? fmt::format("{:.9g}", tensor.real(at))
                             : fmt::to_string(tensor.integer(at)));
    }
    lines +=
        fmt::format("{:<8} {}, {}: {}{}\n", role, names[i], to_string(tensor.type()),
                    fmt::join(elements, " "), tensor.size() > most_listed_elements ? " ..." : "");
  }
  return lines;
}

std::string data_section(const Evidence& evidence) {
  if (evidence.inferences.empty()) {
    return "The case is too large to have data, so only its placement was judged.\n\n";
  }
  const Graph& graph = evidence.test.graph;
  const auto& [inputs, expected, actual] = evidence.inferences.back();
  return "Each `inference_N/` holds the inputs and expected outputs of one inference, and the "
         "actual "
         "outputs if they were\nwrong. `failure.json` gives their names and types. Run them in "
         "order on one loaded model. The last has:\n" +
         code_block(tensor_lines("input", graph.inputs, inputs) +
                    tensor_lines("expected", graph.outputs, expected) +
                    tensor_lines("actual", graph.outputs, actual));
}

std::string script_section(const StackScript& script) {
  const bool is_python = script.language == StackScript::Language::python;
  return "## To see it\n" +
         code_block(fmt::format("{}\n{} {}", fmt::join(script.installation, "\n"),
                                is_python ? "python3" : "node", script_name(script))) +
         "The script exits with 0 once the failure is gone. It cannot judge a placement, which it "
         "prints before it exits with 2.\n";
}

}  // namespace

std::string script_name(const StackScript& script) {
  return script.language == StackScript::Language::python ? "reproduce.py" : "reproduce.js";
}

std::string owner_report(const Evidence& evidence, const Target& target,
                         const SweepOptions& options, const std::optional<StackScript>& script) {
  return fmt::format("# {}\n{}## Where\n{}## The model\n\n`model.{}` computes:\n{}{}{}",
                     failure_in_words(evidence.result), code_block(symptom_lines(evidence.result)),
                     code_block(setting_lines(evidence, target, options)), evidence.model_format,
                     code_block(node_lines(evidence.test.graph)), data_section(evidence),
                     script ? script_section(*script) : "");
}

}  // namespace opsweep
