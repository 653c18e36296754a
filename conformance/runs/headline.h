#pragma once

#include <string>

namespace opsweep {

class Review;

/// The status, what it rests on, and what a reader must know before trusting it:
/// "passed: 12 known failures, 793 of 794 cases skipped by the device".
std::string headline_of(const Review& review);

}  // namespace opsweep
