#include <algorithm>
#include <cmath>

#include "models/npu/hw/firmware/firmware.h"

namespace opsweep::npu::firmware {
namespace {

/// A box's reach along one axis. `rim` below is 1 where it includes the pixel at `high`.
struct Extent {
  double low;
  double high;

  double length(double rim) const { return high - low + rim; }

  /// With the centre moved by `shift` lengths, and the length times e^growth.
  Extent moved(double shift, double growth, double rim) const {
    const double centre = low + 0.5 * length(rim) + shift * length(rim);
    const double radius = 0.5 * (std::exp(growth) * length(rim));
    return {centre - radius, centre + radius};
  }

  Extent inside(double pixels) const {
    const auto held = [&](double edge) { return std::max(std::min(edge, pixels - 1), 0.0); };
    return {held(low), held(high)};
  }
};

/// Arrays hold four numbers for a box or its deltas: the lows of x and y, then the highs.
struct Box {
  Extent x;
  Extent y;

  static Box at(const Array& array, int64_t first, int64_t step = 1) {
    return {{array.real(first), array.real(first + 2 * step)},
            {array.real(first + step), array.real(first + 3 * step)}};
  }

  void write(Array& array, int64_t first, double scale = 1) const {
    for (const double edge : {x.low, y.low, x.high, y.high}) {
      array.set(first++, edge * scale);
    }
  }

  Box moved(const Box& deltas, double rim) const {
    return {x.moved(deltas.x.low, deltas.x.high, rim), y.moved(deltas.y.low, deltas.y.high, rim)};
  }

  double area(double rim) const {
    return std::max(x.length(rim), 0.0) * std::max(y.length(rim), 0.0);
  }

  /// Intersection over union.
  double overlap(const Box& other, double rim) const {
    const auto common = [](Extent a, Extent b) {
      return Extent{std::max(a.low, b.low), std::min(a.high, b.high)};
    };
    const double both = Box{common(x, other.x), common(y, other.y)}.area(rim);
    return both > 0 ? both / (area(rim) + other.area(rim) - both) : 0;
  }
};

struct Candidate {
  Box box;
  double score;
  int64_t label;
};

using Candidates = std::vector<Candidate>;

/// Best first, equals in their order, and no more than `most` unless that is negative.
void shortlist(Candidates& candidates, int64_t most) {
  std::ranges::stable_sort(candidates, [](auto& a, auto& b) { return a.score > b.score; });
  candidates.resize(std::min(candidates.size(), static_cast<size_t>(most)));
}

/// Drops each box that a better one overlaps too far.
void thin_out(Candidates& candidates, double limit, double decay, double rim,
              size_t enough = SIZE_MAX) {
  size_t kept = 0;
  for (size_t next = 0; next < candidates.size() && kept < enough; ++next) {
    size_t rival = 0;
    while (rival < kept && !(candidates[rival].box.overlap(candidates[next].box, rim) > limit)) {
      ++rival;
    }
    if (rival == kept) {
      candidates[kept++] = candidates[next];
      limit = limit > 0.5 ? limit * decay : limit;
    }
  }
  candidates.resize(kept);
}

Box located(const DetectionSettings& settings, const Array& priors, int64_t index, Box deltas) {
  using Code = DetectionSettings::Code;
  const Box prior = Box::at(priors, 4 * index);
  if (settings.applies_variances) {
    const auto times = [](Extent a, Extent b) { return Extent{a.low * b.low, a.high * b.high}; };
    const Box variances = Box::at(priors, priors.size(1) + 4 * index);
    deltas = {times(deltas.x, variances.x), times(deltas.y, variances.y)};
  }
  if (settings.code == Code::centre_size) {
    return prior.moved(deltas, 0);
  }
  const auto nudged = [&](Extent extent, Extent by) {
    const double unit = settings.code == Code::corner_size ? extent.length(0) : 1;
    return Extent{extent.low + by.low * unit, extent.high + by.high * unit};
  };
  return {nudged(prior.x, deltas.x), nudged(prior.y, deltas.y)};
}

Candidates detections_of_class(const DetectionSettings& settings, const Arrays& arrays,
                               int64_t image, int64_t label) {
  const Array& deltas = arrays[0];
  const Array& scores = arrays[1];
  Candidates candidates;
  for (int64_t prior = 0; prior < scores.size(1); ++prior) {
    const int64_t row = image * scores.size(1) + prior;
    const double score = scores.real(row * scores.size(2) + label);
    if (score > settings.least_score) {
      const Box offsets = Box::at(deltas, 4 * (row * deltas.size(2) + label % deltas.size(2)));
      candidates.push_back({located(settings, arrays[2], prior, offsets), score, label});
    }
  }
  shortlist(candidates, settings.most_for_class);
  thin_out(candidates, settings.overlap_limit, settings.overlap_decay, 0);
  return candidates;
}

/// The top of the quadratic through a 3×3 neighbourhood, no further than 1.5 cells from its centre.
struct Summit {
  double x = 0;
  double y = 0;
  double height = 0;

  explicit Summit(const std::array<std::array<double, 3>, 3>& f) {
    const double slope_x = (f[1][2] - f[1][0]) / 2;
    const double slope_y = (f[2][1] - f[0][1]) / 2;
    const double bend_x = f[1][0] - 2 * f[1][1] + f[1][2];
    const double bend_y = f[0][1] - 2 * f[1][1] + f[2][1];
    const double twist = (f[2][2] - f[2][0] - f[0][2] + f[0][0]) / 4;
    if (const double determinant = bend_x * bend_y - twist * twist; std::abs(determinant) >= 1e-4) {
      x = (twist * slope_y - bend_y * slope_x) / determinant;
      y = (twist * slope_x - bend_x * slope_y) / determinant;
    }
    if (const double reach = std::max(std::abs(x), std::abs(y)); reach > 1.5) {
      x *= 1.5 / reach;
      y *= 1.5 / reach;
    }
    height =
        f[1][1] + x * (slope_x + bend_x * x / 2) + y * (slope_y + bend_y * y / 2) + twist * x * y;
  }
};

}  // namespace

void detection_output(const DetectionSettings& settings, Arrays& arrays) {
  Array& rows = arrays[3];
  for (int64_t image = 0, first = 0; image < arrays[1].size(0); ++image) {
    Candidates all;
    for (int64_t label = 0; label < arrays[1].size(2); ++label) {
      if (label != settings.background) {
        const Candidates own = detections_of_class(settings, arrays, image, label);
        all.insert(all.end(), own.begin(), own.end());
      }
    }
    shortlist(all, settings.most_for_image);
    std::ranges::stable_sort(all, [](auto& a, auto& b) { return a.label < b.label; });
    for (const Candidate& detection : all) {
      rows.set(first, static_cast<double>(image));
      rows.set(first + 1, static_cast<double>(detection.label));
      rows.set(first + 2, detection.score);
      detection.box.write(rows, first + 3);
      first += 7;
    }
  }
}

void proposal(const ProposalSettings& settings, Arrays& arrays) {
  const Array& scores = arrays[0];
  const Array& image = arrays[2];
  const int64_t anchors = scores.size(1);
  const int64_t cells = scores.size(2) * scores.size(3);
  const double least_side = settings.least_side * image.real(2);
  Candidates candidates;
  for (int64_t i = 0; i < cells * anchors; ++i) {
    const auto [cell, anchor] = std::div(i, anchors);
    const auto [row, column] = std::div(cell, scores.size(3));
    const auto placed = [&](Extent extent, int64_t position) {
      const double offset = static_cast<double>(position) * settings.cell_size;
      return Extent{extent.low + offset, extent.high + offset};
    };
    Box box = Box::at(arrays[3], 4 * anchor);
    box = Box{placed(box.x, column), placed(box.y, row)}.moved(
        Box::at(arrays[1], 4 * anchor * cells + cell, cells), 1);
    box = {box.x.inside(image.real(1)), box.y.inside(image.real(0))};
    if (box.x.length(1) >= least_side && box.y.length(1) >= least_side) {
      candidates.push_back({box, scores.real((anchors + anchor) * cells + cell), 0});
    }
  }
  shortlist(candidates, settings.most_candidates);
  thin_out(candidates, settings.overlap_limit, 1, 1, arrays[4].size(0));
  for (int64_t i = 0; i < std::ssize(candidates); ++i) {
    candidates[i].box.write(arrays[4], 5 * i + 1);
    arrays[5].set(i, candidates[i].score);
  }
}

void bbox_transform(const BboxSettings& settings, Arrays& arrays) {
  const Array& image = arrays[2];
  const double scale = image.real(2);
  const auto transformed = [&](Extent region, Extent deltas, size_t axis) {
    const double growth = std::min(deltas.high / settings.weights[axis + 2], std::log(1000.0 / 16));
    Extent extent = Extent{region.low / scale, region.high / scale}.moved(
        deltas.low / settings.weights[axis], growth, 1);
    extent.high -= 1;
    return extent.inside(std::floor(image.real(axis == 0 ? 1 : 0) / scale + 0.5));
  };
  for (int64_t i = 0; i < arrays[0].elements() / 4; ++i) {
    const Box deltas = Box::at(arrays[0], 4 * i);
    const Box region = Box::at(arrays[1], i / arrays[0].size(1) * 4);
    Box{transformed(region.x, deltas.x, 0), transformed(region.y, deltas.y, 1)}.write(
        arrays[3], 4 * i, settings.scales_result ? scale : 1);
  }
}

void heatmap_keypoint(Arrays& arrays) {
  const Array& maps = arrays[0];
  const int64_t keypoints = maps.size(1);
  const int64_t side = maps.size(2);
  const auto mirrored = [&](int64_t position) {
    return side - 1 - std::abs(side - 1 - std::abs(position));
  };
  for (int64_t map = 0; map < maps.size(0) * keypoints; ++map) {
    const int64_t first = map * side * side;
    int64_t hottest = 0;
    for (int64_t cell = 1; cell < side * side; ++cell) {
      hottest = maps.real(first + cell) > maps.real(first + hottest) ? cell : hottest;
    }
    const auto [row, column] = std::div(hottest, side);
    std::array<std::array<double, 3>, 3> around{};
    for (int64_t i = 0; i < 9; ++i) {
      around.at(i / 3).at(i % 3) =
          maps.real(first + mirrored(row + i / 3 - 1) * side + mirrored(column + i % 3 - 1));
    }
    const Summit summit(around);
    const auto pixel = [&](Extent extent, int64_t cell, double offset) {
      return extent.low + (static_cast<double>(cell) + offset + 0.5) *
                              std::max(extent.length(0), 1.0) / static_cast<double>(side);
    };
    const Box box = Box::at(arrays[1], map / keypoints * 4);
    const int64_t place = map / keypoints * 3 * keypoints + map % keypoints;
    arrays[2].set(place, pixel(box.x, column, summit.x));
    arrays[2].set(place + keypoints, pixel(box.y, row, summit.y));
    arrays[2].set(place + 2 * keypoints, summit.height);
  }
}

}  // namespace opsweep::npu::firmware
