// Attention is two products on the array, with masking and a softmax on the vector unit between
// them. The queries are taken a slab at a time, so that a slab's scores can stay in SRAM. The query
// heads of a group stream through their shared keys and values together, as the rows of one image.

#include "core/ops/transformer/attention.h"

#include "models/npu/driver/formulas.h"
#include "models/npu/driver/heads.h"
#include "models/npu/driver/lowering.h"
#include "models/npu/hw/rounding.h"
#include "sim/driver/tiling.h"

namespace opsweep::npu {
namespace {

const sim::Fault no_causal_offset("npu", "causal_mask_ignores_past",
                                  "A causal mask starts at the first key, even behind a KV cache.",
                                  {.op = "Attention"});

/// The axes of a slab's arrays. A slab is a tile of all but the last.
enum SlabAxis : uint8_t { sample_axis, kv_head_axis, member_axis, query_axis, inner_axis };

class AttentionLayer {
 public:
  AttentionLayer(const NodeView& node, Job& job)
      : node_(node),
        job_(job),
        sizes_(attention_of(node)),
        rounded_(Steps::of(node, job.numerics())) {}

  void emit() {
    using namespace attention_input;
    queries_ = with_runs(job_, as_heads(job_.operand(node_, query), sizes_.query));
    keys_ = history(key, sizes_.key, past_key, attention_output::present_key, {0, 1, 2, 3});
    values_ =
        history(value, sizes_.value, past_value, attention_output::present_value, {0, 1, 3, 2});
    output_ = as_heads(dense_result(node_, job_), sizes_.output());
    if (node_.has_output(attention_output::scores)) {
      shown_scores_ = dense_result(node_, job_, attention_output::scores);
    }
    find_visible_keys();
    score_factor_ = job_.reals({narrowed(sizes_.scale, rounded_.type)}).view;
    unit_factor_ = job_.reals({1}).view;
    const Shape whole{sizes_.query.batch, sizes_.key.count, sizes_.group(), sizes_.query.length};
    for (const Tile& slab : sim::tiles_of(whole, fit_slab(whole))) {
      attend(slab);
    }
  }

 private:
  /// The past and the new keys, or values, as the array's weights: with their axes in `order`.
  Data history(size_t input, const Heads& heads, size_t past, size_t present,
               const AxisOrder& order) {
    Data all = as_heads(job_.operand(node_, input), heads);
    if (sizes_.past > 0 || node_.has_output(present)) {
      const Data fresh = all;
      const Shape shape{heads.batch, heads.count, sizes_.total(), heads.size};
      all = node_.has_output(present) ? job_.result(node_, present, order)
                                      : job_.temporary(fresh.format, shape, order);
      if (sizes_.past > 0) {
        copy(job_, job_.operand(node_, past), all.sliced(2, 0, sizes_.past));
      }
      copy(job_, fresh, all.sliced(2, sizes_.past, heads.length));
    }
    return with_runs(job_, all.seen_as(all.view.permuted(order)));
  }

  /// A key's index for each query, as [batch, 1, queries, 1]. The formula takes the number of the
  /// sample's keys that are not padding, and the query's own place among the keys.
  Data for_each_query(const std::function<Lane(Lane length, Lane place)>& formula) {
    using attention_input::nonpad_kv_seqlen;
    const bool padded = node_.has_input(nonpad_kv_seqlen);
    const Data lengths =
        padded ? job_.operand(node_, nonpad_kv_seqlen) : job_.integers({sizes_.total()});
    const int64_t queries = sizes_.query.length;
    const int64_t past = job_.config().fault.either(no_causal_offset, sizes_.past, 0);
    Data indices = job_.temporary(wide_integers, {sizes_.query.batch, 1, queries, 1});
    map(job_, {along_axis(lengths, 0, 4), along_axis(job_.counting(queries), 2, 4)}, indices,
        [&](Microcode& code) {
          const Lane length = code.value(0);
          const Lane before = padded ? length - queries : Lane(past);
          code.write(formula(length, code.value(1) + before));
        });
    return indices;
  }

  void find_visible_keys() {
    // A wider window hides nothing, and could overflow a lane.
    const int64_t widest = sizes_.total() + sizes_.query.length;
    const int64_t ahead = sizes_.causal ? 0 : std::min(sizes_.right_window, widest);
    if (ahead >= 0 || node_.has_input(attention_input::nonpad_kv_seqlen)) {
      visible_ends_ = for_each_query([&](Lane length, Lane place) {
        return ahead >= 0 ? minimum(length, place + (ahead + 1)) : length;
      });
    }
    if (const int64_t behind = std::min(sizes_.left_window, widest); behind >= 0) {
      visible_starts_ = for_each_query([&](Lane /*length*/, Lane place) { return place - behind; });
    }
    key_positions_ = job_.counting(sizes_.total());
  }

  Shape fit_slab(const Shape& whole) const {
    // SRAM has room for 16 tiles or more, and a slab has up to three arrays of scores alive.
    const int64_t room = 2 * job_.buffer_bytes();
    const int64_t row_bytes = sizes_.total() * size_of(rounded_.type);
    return sim::fit_outer_first(whole, [&](const Shape& size) {
      const int64_t rows = element_count(size);
      return rows <= 1 || rows * row_bytes <= room;
    });
  }

  /// A slab of an array that broadcasts to [batch, heads, queries, width].
  Data part(const Data& data, Tile slab, int64_t width) const {
    const Heads& query = sizes_.query;
    const View whole = data.view.broadcast_to({query.batch, query.count, query.length, width});
    slab.start.push_back(0);
    slab.size.push_back(width);
    return data.seen_as(whole.split(1, sizes_.key.count).tile(slab));
  }

  Data scores_for(const Tile& slab, const Format& format) {
    Shape shape = slab.size;
    shape.push_back(sizes_.total());
    return job_.temporary(format, shape);
  }

  /// Multiplies a slab's rows by `weights`, which are [batch, kv heads, columns, terms].
  void multiply_heads(const Tile& slab, const Data& rows, const Data& weights, const View& factor,
                      DType accumulator, const Data& results) {
    const auto [samples, kv_heads, members, queries] = slab.spans<4>();
    const auto scan_over = [](const Span& span) {
      const auto count = static_cast<int32_t>(span.size);
      return Scan{.inputs = count, .outputs = count};
    };
    for (int64_t i = 0; i < samples.size; ++i) {
      const auto as_image = [&](const Data& data) {
        return data.seen_as(
            data.view.sliced(sample_axis, i, 1)
                .permuted({sample_axis, member_axis, query_axis, kv_head_axis, inner_axis}));
      };
      const View matrices = weights.view.without_axis(0, samples.start + i).sliced(0, kv_heads);
      multiply(job_, {.input = as_image(rows),
                      .weights = weights.seen_as(matrices.with_axis(2).with_axis(2)),
                      .output = as_image(results),
                      .rows = scan_over(members),
                      .columns = scan_over(queries),
                      .scales = factor.broadcast_to({kv_heads.size, matrices.shape[1]}),
                      .accumulator = accumulator});
    }
  }

  Data capped(const Tile& slab, const Data& scores) {
    if (sizes_.softcap == 0) {
      return scores;
    }
    Data result = scores_for(slab, scores.format);
    map(job_, {scores}, result, [&](Microcode& code) {
      const Lane ratio = rounded_(code.value(0) / sizes_.softcap);
      code.write(sizes_.softcap * rounded_(apply(Function::tanh, ratio)));
    });
    return result;
  }

  Data masked(const Tile& slab, const Data& scores) {
    const bool has_mask = node_.has_input(attention_input::mask);
    if (!has_mask && !visible_ends_) {
      return scores;
    }
    const int64_t covered = sizes_.mask_length;
    std::vector<Data> inputs{scores.sliced(inner_axis, 0, covered)};
    if (has_mask) {
      inputs.push_back(part(job_.operand(node_, attention_input::mask), slab, covered));
    }
    if (visible_ends_) {
      inputs.push_back(part(*visible_ends_, slab, 1));
      inputs.push_back(key_positions_.sliced(0, 0, covered));
    }
    Data result = scores_for(slab, scores.format);
    map(job_, inputs, result.sliced(inner_axis, 0, covered), [&](Microcode& code) {
      Lane score = code.value(0);
      if (has_mask) {
        const Lane mask = code.value(1);
        score = code.input(1).type == DType::boolean ? choose(mask, score, -HUGE_VAL)
                                                     : score + (mask.real ? mask : rounded_(mask));
      }
      if (visible_ends_) {
        const Lane end = code.value(inputs.size() - 2);
        score = choose(code.value(inputs.size() - 1) < end, score, -HUGE_VAL);
      }
      code.write(score);
    });
    fill(job_, result.sliced(inner_axis, covered, sizes_.total() - covered), -HUGE_VAL);
    return result;
  }

  Data windowed(const Tile& slab, const Data& scores) {
    if (!visible_starts_) {
      return scores;
    }
    Data result = scores_for(slab, scores.format);
    map(job_, {scores, part(*visible_starts_, slab, 1), key_positions_}, result,
        [](Microcode& code) {
          const Lane start = code.value(1);
          const Lane is_behind = code.value(2) < start;
          code.write(choose(is_behind, -HUGE_VAL, code.value(0)));
        });
    return result;
  }

  /// A query that sees no key gives each a share of 0.
  Data shares(const Tile& slab, const Data& scores) {
    const SoftmaxSummary summary = summarise_softmax(job_, scores, {inner_axis}, rounded_);
    Data result = scores_for(slab, job_.numerics().stepwise ? output_.format : wide_reals);
    map(job_, {scores, summary.largest, summary.sum}, result, [&](Microcode& code) {
      const Lane largest = code.value(1);
      const Lane below = code.value(0) - largest;
      const Lane share = softmax_share(below, code.value(2), rounded_);
      code.write(choose(equal(largest, -HUGE_VAL), 0.0, share));
    });
    return result;
  }

  void attend(const Tile& slab) {
    Data scores = scores_for(slab, rounded_.format());
    const auto reached = [&](ScoreStage stage) {
      if (shown_scores_ && stage == sizes_.stage) {
        copy(job_, scores, part(*shown_scores_, slab, sizes_.total()));
      }
    };
    multiply_heads(slab, part(queries_, slab, sizes_.query.size), keys_, score_factor_,
                   rounded_.type, scores);
    reached(ScoreStage::scaled);
    scores = capped(slab, scores);
    reached(ScoreStage::capped);
    scores = windowed(slab, masked(slab, scores));
    reached(ScoreStage::masked);
    scores = shares(slab, scores);
    reached(ScoreStage::softmax);
    const Numerics& numerics = job_.numerics();
    const DType accumulator =
        numerics.stepwise ? numerics.accumulator_for(output_.format.type) : DType::float64;
    multiply_heads(slab, scores, values_, unit_factor_, accumulator,
                   part(output_, slab, sizes_.value.size));
  }

  const NodeView& node_;
  Job& job_;
  Attention sizes_;
  Steps rounded_;
  Data queries_;
  Data keys_;
  Data values_;
  Data output_;
  std::optional<Data> shown_scores_;
  /// For each query, the first key that it sees and the one after its last. Unset if none is hidden
  /// on that side, unless by the mask.
  std::optional<Data> visible_starts_;
  std::optional<Data> visible_ends_;
  Data key_positions_;
  View score_factor_;
  View unit_factor_;
};

const char* attention_needs(const NodeView& node) {
  const Attention sizes = attention_of(node);
  if (touches_codes(node)) {
    return "floats, not codes";
  }
  if (sizes.softmax_type == DType::float64) {
    return "a softmax_precision of at most float32";
  }
  return std::max({sizes.query.count, sizes.query.length, sizes.total()}) > INT32_MAX / 2
             ? "dimensions below 2^30"
             : nullptr;
}

const bool registered = lowerings().add({
    {"Attention",
     {.lower = [](const NodeView& node, Job& job) { AttentionLayer(node, job).emit(); },
      .needs = attention_needs,
      .streams_parameters = true}},
});

}  // namespace
}  // namespace opsweep::npu
