// A libFuzzer target for each parser that we wrote. OPSWEEP_PARSER names the one to run, and
// seeds.py has its first inputs. A parser may refuse its input, and any other exception is a bug.

#include <cstdlib>
#include <fstream>

#include <nlohmann/json.hpp>

#include "compiler/calibration.h"
#include "conformance/cases/cutting/cut.h"
#include "conformance/cases/cutting/model_cases.h"
#include "conformance/runs/changes.h"
#include "conformance/runs/result_format.h"
#include "conformance/runs/run_format.h"
#include "conformance/runs/waivers.h"
#include "conformance/targets/rules/expression.h"
#include "core/error.h"
#include "core/formats/caffe_reader.h"
#include "core/formats/function_library.h"
#include "core/formats/graph_text.h"
#include "core/formats/model_file.h"
#include "core/formats/npy.h"
#include "core/formats/tflite/reader.h"
#include "devices/protocol/messages.h"
#include "devices/rtl_coverage.h"
#include "networks/energy.h"
#include "networks/exploring/exploration.h"
#include "networks/inputs/npz.h"
#include "networks/inputs/pictures.h"
#include "networks/inputs/user_options.h"
#include "vectors/hex_file.h"
#include "vectors/lab_outputs.h"

namespace opsweep {
namespace {

namespace fs = std::filesystem;
using Bytes = std::string_view;

/// For a parser that takes a path. The script starts each in an empty folder of its own.
fs::path saved_as(const fs::path& name, Bytes bytes) {
  const fs::path path = "." / name;
  fs::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

/// So that one parser's refusal does not keep the input from the next.
template <class Refusal = InputError, class... Parse>
void try_each(Parse... parse) {
  const auto attempt = [](auto one) {
    try {
      one();
      return true;
    } catch (const Refusal&) {
      return false;
    }
  };
  (attempt(parse), ...);
}

void read_functions(const FunctionLibrary& library) {
  for (size_t i = 0; i < library.names().size(); ++i) {
    library.function(i);
  }
}

void fuzz_onnx(Bytes bytes) {
  try_each([&] { onnx_inputs(bytes); }, [&] { parse_onnx(bytes, {}, {}, {}, UnknownNodes::kept); },
           [&] { read_functions(FunctionLibrary::of_model(bytes, "model")); });
}

void fuzz_onnx_text(Bytes text) {
  try_each([&] { read_functions(FunctionLibrary::of_text(text, "text")); },
           [&] { parse_graph_text(text, "text", 1, {}); });
}

void fuzz_target(Bytes text) { load_target("chip.toml", {{"chip.toml", std::string(text)}}); }

void fuzz_picture(Bytes bytes) {
  // A larger one is allowed, and would only outlast the fuzzer's patience.
  constexpr int64_t most_pixels = 1 << 20;
  if (!is_picture(bytes)) {
    return;
  }
  if (const PictureSize size = size_of_picture(bytes); size.height * size.width <= most_pixels) {
    decode_picture(bytes, {.height = 5, .width = 7, .channels = 3});
  }
}

template <class Message>
Message message_in(Bytes bytes) {
  std::string copy(bytes);
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream(
      fmemopen(copy.data(), copy.size(), "r"), std::fclose);
  Message message;
  read_message(stream.get(), message);
  return message;
}

/// A bad frame is the fault of the other end and not of the user, so it is a plain Error.
void fuzz_protocol(Bytes bytes) {
  using protocol::Reply;
  using protocol::Request;
  try_each<Error>([&] { decode(message_in<Reply>(bytes).identity()); },
                  [&] { decode(message_in<Reply>(bytes).result()); },
                  [&] { decode(message_in<Request>(bytes).open()); },
                  [&] { decode(message_in<Request>(bytes).run()); });
}

void fuzz_stored_run(Bytes text) {
  try_each([&] { parse_result(text); }, [&] { parse_run_description(text, "run.json"); },
           [&] { parse_summary(text, "summary.json"); },
           [&] { load_changes(saved_as("changes.jsonl", text).parent_path()); });
}

/// The files of a folder of vectors that no checksum covers.
void fuzz_vectors(Bytes text) {
  const Json no_outputs{{"checksums", Json::object()}, {"outputs", Json::array()}};
  try_each(
      [&] { Manifest::read(saved_as("manifest.json", text).parent_path()); },
      [&] { read_lab_outputs(saved_as("result.json", text).parent_path(), {}, no_outputs, {}); });
}

void fuzz_coverage(Bytes text) {
  saved_as("coverage/worker.dat", text);
  read_rtl_coverage({"."});
}

/// The values of flags, and the parts of a case's id.
void fuzz_words(Bytes bytes) {
  const std::string text(bytes);
  try_each([&] { parse_input_shape(text); }, [&] { parse_grid_axis(text); },
           [&] { parse_calibration(text); }, [&] { Shard::parse(text); },
           [&] { EnergyCosts::from(parse_settings({text}, "--energy")); },
           [&] { model_options({}, {}, {text}); }, [&] { nodes_named_in(text); },
           [&] { parse_model_part(text); });
}

const std::map<std::string, void (*)(Bytes)> fuzzed_parsers{
    {"caffemodel", [](Bytes bytes) { parse_caffe_weights(bytes); }},
    {"coverage", fuzz_coverage},
    {"hb_config", [](Bytes text) { read_hb_config(saved_as("config.yaml", text)); }},
    {"hex", [](Bytes text) { parse_hex(text, 2, 4); }},
    {"npy", [](Bytes bytes) { parse_npy(bytes); }},
    {"npz", [](Bytes bytes) { read_npz(saved_as("sample.npz", bytes)); }},
    {"onnx", fuzz_onnx},
    {"onnx_text", fuzz_onnx_text},
    {"own_operator", fuzz_target},
    {"pattern", fuzz_target},
    {"picture", fuzz_picture},
    {"protocol", fuzz_protocol},
    {"prototxt", [](Bytes text) { parse_caffe(text, std::nullopt); }},
    {"rule", [](Bytes text) { evaluate(parse_rule(text, [](auto&) { return 0; }), Facts(1)); }},
    {"stored_run", fuzz_stored_run},
    {"target", fuzz_target},
    {"tflite", [](Bytes bytes) { parse_tflite(bytes); }},
    {"vectors", fuzz_vectors},
    {"waivers", [](Bytes text) { read_waiver_file(saved_as("waivers.toml", text)); }},
    {"words", fuzz_words},
};

}  // namespace
}  // namespace opsweep

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const auto parse = opsweep::fuzzed_parsers.at(std::getenv("OPSWEEP_PARSER"));
  opsweep::try_each([&] { parse({reinterpret_cast<const char*>(data), size}); });
  return 0;
}
