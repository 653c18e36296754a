#pragma once

#include "conformance/verdicts/propagation/step.h"

namespace opsweep {

bool is_ranking(const Step& step);

/// `exact` judges a TopK, an ArgMax or an ArgMin of exact inputs. The result also lets a lane pass
/// that is within the bounds that the node inherits. For another operator it is `exact` itself.
Objection within_inherited_bounds(const Step& step, std::vector<double> bounds, Objection exact);

}  // namespace opsweep
