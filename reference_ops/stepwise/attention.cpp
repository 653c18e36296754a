#include "reference_ops/float/transformer/attention.h"

#include <algorithm>

#include "core/float_format.h"
#include "reference_ops/float/summation.h"
#include "reference_ops/stepwise/kernel.h"
#include "reference_ops/stepwise/steps.h"

namespace opsweep::stepwise {
namespace {

/// Which query a row of scores belongs to.
struct Query {
  int64_t sample = 0;
  int64_t head = 0;
  int64_t position = 0;
};

class Attender {
 public:
  Attender(const NodeView& node, DType accumulator, Outputs out)
      : node_(node),
        sizes_(attention_of(node)),
        out_(out),
        type_(out[0].dtype()),
        accumulator_(accumulator == type_ ? accumulator : DType::float32),
        queries_(node.data(attention_input::query).reals()),
        keys_(all_keys(node, sizes_).reals()),
        values_(all_values(node, sizes_).reals()) {
    using attention_input::mask;
    if (node.has_input(mask)) {
      mask_strides_ = broadcast_strides(node.shape(mask), sizes_.mask().shape());
    }
  }

  void attend(const Query& query) {
    std::vector<float> row = scaled_scores(query);
    show(ScoreStage::scaled, query, row);
    cap(row);
    show(ScoreStage::capped, query, row);
    apply_masks(query, row);
    show(ScoreStage::masked, query, row);
    if (std::ranges::count(row, -INFINITY) == std::ssize(row)) {
      std::ranges::fill(row, 0);
    } else {
      take_softmax(row);
    }
    show(ScoreStage::softmax, query, row);
    weigh_values(query, row);
  }

 private:
  void show(ScoreStage stage, const Query& query, std::span<const float> row) {
    if (node_.has_output(attention_output::scores) && stage == sizes_.stage) {
      int64_t next = sizes_.scores().offset(query.sample, query.head, query.position);
      for (const float score : row) {
        out_[attention_output::scores].set_real(next++, score);
      }
    }
  }

  std::vector<float> scaled_scores(const Query& query) const {
    const int64_t size = sizes_.query.size;
    const Rows<double> own{
        queries_.data() + sizes_.query.offset(query.sample, query.head, query.position), 1, size};
    const Rows<double> keys{
        keys_.data() + sizes_.present_key().offset(query.sample, sizes_.kv_head(query.head), 0),
        sizes_.total(), size};
    std::vector<float> row;
    for (const double sum : Summation{DType::float32, DType::float32}.products(own, keys)) {
      row.push_back(static_cast<float>(sizes_.scale) * static_cast<float>(sum) + 0.0F);
    }
    return row;
  }

  void cap(std::span<float> row) const {
    if (const auto limit = static_cast<float>(sizes_.softcap); limit != 0) {
      for (float& score : row) {
        score = limit * rounded_tanh(score / limit);
      }
    }
  }

  void apply_masks(const Query& query, std::span<float> row) const {
    using namespace attention_input;
    std::optional<int64_t> unpadded;
    if (node_.has_input(nonpad_kv_seqlen)) {
      unpadded = node_.data(nonpad_kv_seqlen).integer(query.sample);
      node_.require(0 <= *unpadded && *unpadded <= sizes_.total(),
                    "nonpad_kv_seqlen is {}, not 0 to {}", *unpadded, sizes_.total());
    }
    const int64_t visible = sizes_.visible_keys(query.position, unpadded);
    for (int64_t i = 0; i < std::ssize(row); ++i) {
      const bool in_sight = i < visible && sizes_.is_in_window(query.position, i, unpadded);
      row[i] = in_sight ? with_mask(query, i, row[i]) : -INFINITY;
    }
  }

  float with_mask(const Query& query, int64_t key, float score) const {
    if (!node_.has_input(attention_input::mask)) {
      return score;
    }
    const Tensor& mask = node_.data(attention_input::mask);
    const float entry =
        float_at(mask, query.sample * mask_strides_[0] + query.head * mask_strides_[1] +
                           query.position * mask_strides_[2] + key * mask_strides_[3]);
    if (mask.dtype() == DType::boolean) {
      return entry != 0 ? score : -INFINITY;
    }
    return score + entry;
  }

  void weigh_values(const Query& query, std::span<const float> row) {
    std::vector<double> shares;
    for (const float share : row) {
      shares.push_back(round_to(type_, share));
    }
    const Rows<double> values{
        values_.data() + sizes_.present_value().offset(query.sample, sizes_.kv_head(query.head), 0),
        sizes_.value.size, sizes_.total(), true};
    int64_t next = sizes_.output().offset(query.sample, query.head, query.position);
    for (const double sum :
         Summation{type_, accumulator_}.products({shares.data(), 1, sizes_.total()}, values)) {
      out_[attention_output::y].set_real(next++, sum + 0.0);
    }
  }

  const NodeView& node_;
  Attention sizes_;
  Outputs out_;
  DType type_;
  DType accumulator_;
  std::vector<double> queries_;
  std::vector<double> keys_;
  std::vector<double> values_;
  std::vector<int64_t> mask_strides_;
};

void attention(const NodeView& node, const Arithmetic& arithmetic, Outputs out) {
  copy_presents(node, out);
  const Heads queries = attention_of(node).query;
  Attender attender(node, arithmetic.accumulator.value(), out);
  for (int64_t sample = 0; sample < queries.batch; ++sample) {
    for (int64_t head = 0; head < queries.count; ++head) {
      for (int64_t position = 0; position < queries.length; ++position) {
        attender.attend({sample, head, position});
      }
    }
  }
}

const bool registered = stepwise_kernels().add({{"Attention", attention}});

}  // namespace
}  // namespace opsweep::stepwise
