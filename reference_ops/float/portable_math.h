#pragma once

// Functions built from basic arithmetic alone, so that their bits are the same on every machine.
// Each is within a few ULPs of binary64.

namespace opsweep {

double portable_exp(double x);
double portable_expm1(double x);
double portable_log(double x);
double portable_log1p(double x);
double portable_tanh(double x);
double portable_sigmoid(double x);

/// With the special cases of std::pow. Its error grows by about one ULP for each unit of |y·ln x|.
double portable_pow(double x, double y);

}  // namespace opsweep
