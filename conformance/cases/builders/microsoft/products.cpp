#include "conformance/cases/builders/products.h"

#include <algorithm>
#include <cmath>

#include "conformance/cases/builders/microsoft/encodings.h"

namespace opsweep::microsoft {
namespace {

constexpr double left_step = 0.03;
constexpr double right_step = 0.007;

/// The shape that the node's transposes turn into `shape`.
Shape before_transposes(Draft& draft, Shape shape, const std::string& letter) {
  if (draft.flag("trans" + letter)) {
    Draft::require(shape.size() > 1);
    std::swap(shape.end()[-1], shape.end()[-2]);
  }
  if (draft.flag("transBatch" + letter)) {
    Draft::require(shape.size() > 2);
    std::rotate(shape.begin(), shape.end() - 2, shape.end() - 1);
  }
  return shape;
}

void build_fused_matmul(Draft& draft) {
  const DraftProduct product = read_matmul(draft);
  const Shape right = before_transposes(draft, product.right, "B");
  draft.subject({draft.input(before_transposes(draft, product.left, "A")),
                 draft.flag("constant_b") ? draft.constant(right) : draft.input(right)},
                read_attributes(draft));
}

Knobs coded_weight_knobs() {
  return {Knob::flag("other_sign"), Knob::flag("constant_b", true), Knob::flag("per_column"),
          Knob::flag("zero_points", true), Knob::flag("bias", true)};
}

/// The right side of a product of codes, and the bias. Absent ones are empty.
struct CodedWeights {
  std::string codes;
  std::string scale;
  std::string zero_point;
  std::string bias;
};

CodedWeights add_coded_weights(Draft& draft, const Shape& shape, DType codes, DType reals) {
  Draft::require(shape.size() > 1);
  const Shape spread = shape.size() == 2 && draft.flag("per_column") ? Shape{shape[1]} : Shape{};
  const Fill bias = elementwise_fill([](int64_t, Random& random) { return random.real(-2, 2); });
  return {draft.flag("constant_b") ? draft.constant(shape, codes) : draft.input(shape, codes),
          scales_near(draft, right_step, spread, reals),
          draft.flag("zero_points") ? zero_points_of(draft, codes, spread) : "",
          draft.flag("bias") ? draft.generated({reals, {shape.back()}}, true, bias) : ""};
}

void build_dynamic_matmul(Draft& draft) {
  const DraftProduct product = read_matmul(draft);
  const std::string a = draft.input(product.left);
  const CodedWeights b = add_coded_weights(
      draft, product.right, draft.flag("other_sign") ? DType::int8 : DType::uint8, DType::float32);
  draft.subject({a, b.codes, b.scale, b.zero_point, b.bias});
}

void build_matmul_to_float(Draft& draft) {
  const DraftProduct product = read_matmul(draft);
  const DType reals = parse_dtype(draft.choice("scale_type")).value();
  const std::string a = draft.input(product.left);
  const CodedWeights b = add_coded_weights(draft, product.right, read_right_codes(draft), reals);
  draft.subject({a, b.codes, scales_near(draft, left_step, {}, reals), b.scale,
                 draft.flag("zero_points") ? zero_points_of(draft, draft.type().dtype) : "",
                 b.zero_point, b.bias});
}

Knobs gemm_of_codes_knobs(const Operator& op) {
  return attribute_knobs(op) +
         Knobs{Knob::extent("m", 3, {1, 9, 65}),
               Knob::extent("k", 5, {1, 16, 33, 131, 1030}),
               Knob::extent("n", 4, {1, 17, 33, 65}),
               Knob::flag("other_sign"),
               Knob::flag("constant_b", true),
               Knob::flag("per_column"),
               Knob::choice("c", {"vector", "none", "scalar", "row", "column", "matrix"}),
               Knob::flag("float_output")};
}

void build_gemm_of_codes(Draft& draft) {
  const int64_t m = draft.number("m");
  const int64_t k = draft.number("k");
  const int64_t n = draft.number("n");
  const DType left = draft.type().dtype;
  const DType right = read_right_codes(draft);
  const Shape b = draft.flag("transB") ? Shape{n, k} : Shape{k, n};
  const Shape spread = draft.flag("per_column") ? Shape{n} : Shape{};
  const std::map<std::string, Shape> biases{
      {"vector", {n}}, {"scalar", {}}, {"row", {1, n}}, {"column", {m, 1}}, {"matrix", {m, n}}};
  const std::string& c = draft.choice("c");
  Names inputs{draft.input(draft.flag("transA") ? Shape{k, m} : Shape{m, k}),
               scales_near(draft, left_step),
               zero_points_of(draft, left),
               draft.flag("constant_b") ? draft.constant(b, right) : draft.input(b, right),
               scales_near(draft, right_step, spread),
               zero_points_of(draft, right, spread),
               c == "none" ? "" : drawn(draft, {DType::int32, biases.at(c)}, true, -9000, 9000)};
  if (!draft.flag("float_output")) {
    constexpr double output_deviation = 40;
    const double sums = code_deviation * code_deviation * std::sqrt(static_cast<double>(k));
    inputs.push_back(scales_near(draft, left_step * right_step * sums / output_deviation));
    inputs.push_back(zero_points_of(draft, left));
  }
  draft.subject(inputs, read_attributes(draft));
}

Knobs block_knobs() {
  return {Knob::choice("bits", {"4", "2", "8"}),
          Knob::choice("block_size", {"32", "16", "64", "128", "256"})};
}

Knobs packed_matmul_knobs(const Operator& /*op*/) {
  return block_knobs() + Knobs{Knob::extent("m", 3, {1, 9, 65}),
                               Knob::extent("k", 96, {1, 16, 33, 131, 256, 1030}),
                               Knob::extent("n", 4, {1, 17, 33, 65}),
                               Knob::number("batch_axes", 1, 0, 2, {0, 2}),
                               Knob::extent("batch", 1, {2, 3}),
                               Knob::choice("zero_points", {"none", "packed", "float"}),
                               Knob::flag("bias"),
                               Knob::choice("accuracy_level", {"0", "1", "2", "3", "4"}),
                               Knob::flag("flat_scales"),
                               Knob::flag("constant_b", true)};
}

/// The symmetric quantiser gives scales either sign.
std::string signed_scales(Draft& draft, const Shape& shape, bool constant, double largest) {
  return draft.generated({draft.real_dtype(), shape}, constant,
                         elementwise_fill([=](int64_t, Random& random) {
                           const int sign = random.sign();
                           return sign * largest * random.real(0.25, 1);
                         }));
}

void build_packed_matmul(Draft& draft) {
  const int64_t bits = std::stoi(draft.choice("bits"));
  const int64_t block = std::stoi(draft.choice("block_size"));
  const int64_t k = draft.number("k");
  const int64_t n = draft.number("n");
  const int64_t blocks = ceil_div(k, block);
  const bool constant = draft.flag("constant_b");
  const auto by_column = [&](int64_t width) {
    return draft.flag("flat_scales") ? Shape{element_count(Shape{n, width})} : Shape{n, width};
  };
  Shape a{draft.number("m"), k};
  for (int64_t axis = 0; axis < draft.number("batch_axes"); ++axis) {
    a.insert(a.begin(), axis == 0 ? draft.number("batch") : 2);
  }
  const double middle = 1 << (bits - 1);
  Names inputs{draft.input(a),
               drawn(draft, {DType::uint8, {n, blocks, block * bits / 8}}, constant, 0, 255),
               signed_scales(draft, by_column(blocks), constant, 1 / middle),
               "",
               "",
               draft.flag("bias") ? draft.constant({n}) : ""};
  if (draft.choice("zero_points") == "packed") {
    inputs[3] =
        drawn(draft, {DType::uint8, by_column(ceil_div(blocks * bits, 8))}, constant, 0, 255);
  } else if (draft.choice("zero_points") == "float") {
    inputs[3] = draft.generated(
        {draft.real_dtype(), by_column(blocks)}, constant,
        elementwise_fill([=](int64_t, Random& random) { return middle * random.real(0.5, 1.5); }));
  }
  draft.subject(inputs,
                without_defaults(draft, {{"K", k},
                                         {"N", n},
                                         {"bits", bits},
                                         {"block_size", block},
                                         {"accuracy_level", draft.number("accuracy_level")}}));
}

Knobs packed_gather_knobs(const Operator& /*op*/) {
  return block_knobs() + Knobs{Knob::choice("codes", {"uint8", "int4", "uint4", "float8_e4m3fn",
                                                      "float8_e5m2", "float4_e2m1fn"}),
                               Knob::extent("rows", 7, {1, 40, 300}),
                               Knob::extent("width", 96, {4, 16, 40, 260}),
                               Knob::flag("middle_axis"),
                               Knob::choice("gather_axis", {"first", "last"}),
                               Knob::choice("quantize_axis", {"last", "first"}),
                               Knob::flag("negative_axis"),
                               Knob::flag("zero_points"),
                               Knob::extent("indices", 5, {1, 33}),
                               Knob::number("index_rank", 2, 0, 2, {0, 1}),
                               Knob::choice("index_type", {"int64", "int32"}),
                               Knob::choice("index_range", {"positive", "negative", "beyond"})};
}

std::string table_codes(Draft& draft, DType type, const Shape& shape) {
  if (!is_float(type)) {
    return drawn(draft, {type, shape}, true, lowest_of(type), highest_of(type));
  }
  return draft.generated({type, shape}, true, elementwise_fill([](int64_t, Random& random) {
                           return random.real(-6, 6);
                         }));
}

std::string table_indices(Draft& draft, int64_t rows) {
  Shape shape;
  if (const int64_t rank = draft.number("index_rank"); rank > 0) {
    shape = rank == 1 ? Shape{draft.number("indices")} : Shape{2, draft.number("indices")};
  }
  const std::string& range = draft.choice("index_range");
  const int64_t beyond = range == "beyond" ? ceil_div(rows, 4) : 0;
  return drawn(draft, {parse_dtype(draft.choice("index_type")).value(), shape}, false,
               range == "positive" ? 0 : -rows - beyond, rows - 1 + beyond);
}

/// The operator's own checks reject the axes that packed bytes do not allow.
void build_packed_gather(Draft& draft) {
  const DType codes = parse_dtype(draft.choice("codes")).value();
  const int64_t block = std::stoi(draft.choice("block_size"));
  Attributes attributes{{"block_size", block}};
  int64_t per_byte = 1;
  if (codes == DType::uint8) {
    attributes["bits"] = int64_t{std::stoi(draft.choice("bits"))};
    per_byte = 8 / std::stoi(draft.choice("bits"));
  }
  Shape shape{draft.number("rows"), align_up(draft.number("width"), per_byte)};
  if (draft.flag("middle_axis")) {
    shape.insert(shape.begin() + 1, 3);
  }
  const auto read_end = [&](const char* name) {
    const int64_t axis = draft.choice(name) == "first" ? 0 : std::ssize(shape) - 1;
    attributes[name] = draft.flag("negative_axis") ? axis - std::ssize(shape) : axis;
    return axis;
  };
  const int64_t rows = shape[read_end("gather_axis")];
  const int64_t block_axis = read_end("quantize_axis");
  Shape blocks = shape;
  blocks[block_axis] = ceil_div(shape[block_axis], block);
  const auto packed = [&](Shape sizes) {
    sizes.back() = ceil_div(sizes.back(), per_byte);
    return sizes;
  };
  draft.subject(
      {table_codes(draft, codes, packed(shape)), table_indices(draft, rows), draft.constant(blocks),
       !is_float(codes) && draft.flag("zero_points") ? table_codes(draft, codes, packed(blocks))
                                                     : ""},
      without_defaults(draft, attributes));
}

const bool registered = builders().add({
    {key_of("FusedMatMul"),
     {[](auto& op) {
        return matmul_knobs() + attribute_knobs(op) + Knobs{Knob::flag("constant_b")};
      },
      build_fused_matmul}},
    {key_of("DynamicQuantizeMatMul"),
     {[](auto&) { return matmul_knobs() + coded_weight_knobs(); }, build_dynamic_matmul}},
    {key_of("MatMulIntegerToFloat"),
     {[](auto&) {
        return matmul_knobs() + coded_weight_knobs() +
               Knobs{Knob::choice("scale_type", {"float32", "float16"})};
      },
      build_matmul_to_float}},
    {key_of("QGemm"), {gemm_of_codes_knobs, build_gemm_of_codes}},
    {key_of("MatMulNBits"), {packed_matmul_knobs, build_packed_matmul}},
    {key_of("GatherBlockQuantized"), {packed_gather_knobs, build_packed_gather}},
});

}  // namespace
}  // namespace opsweep::microsoft
