// A libFuzzer target for each parser that we wrote. OPSWEEP_PARSER names the one to run.

#include <cstdlib>

#include "conformance/targets/rules/expression.h"
#include "core/error.h"
#include "core/formats/caffe_reader.h"
#include "core/formats/npy.h"
#include "core/formats/tflite/reader.h"
#include "vectors/hex_file.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace opsweep;
  using Bytes = std::string_view;
  static const std::map<std::string, void (*)(Bytes)> parsers{
      {"caffemodel", [](Bytes bytes) { parse_caffe_weights(bytes); }},
      {"hex", [](Bytes text) { parse_hex(text, 2, 4); }},
      {"npy", [](Bytes bytes) { parse_npy(bytes); }},
      {"prototxt", [](Bytes text) { parse_caffe(text, std::nullopt); }},
      {"rule", [](Bytes text) { evaluate(parse_rule(text, [](auto&) { return 0; }), Facts(1)); }},
      {"tflite", [](Bytes bytes) { parse_tflite(bytes); }},
  };
  static const auto parse = parsers.at(std::getenv("OPSWEEP_PARSER"));
  try {
    parse({reinterpret_cast<const char*>(data), size});
  } catch (const InputError&) {
    return 0;
  }
  return 0;
}
