// Indicators based on the maximum over the objectives. All objectives are minimized.
#pragma once

#include "support/buffer.hpp"
#include "support/points.hpp"
#include "support/task_scheduler.hpp"

namespace evogauge {

// The minimum shift by which `points` weakly dominate all of a finite, non-empty `reference`.
double compute_additive_epsilon(Points points, Points reference, Worker& worker);

// The minimum such factor. In each objective, all values are positive or all are negative.
double compute_multiplicative_epsilon(Points points, Points reference, Worker& worker);

// R2 of finite offsets from the ideal point: the mean loss over the rows of `weights`.
double compute_weighted_r2(Points points, Points weights, Worker& worker);

// The same for two objectives, integrated over all weights.
double compute_exact_r2(Points points, Worker& worker);

// For each row of `weights`, which are not negative, the minimum weighted sum of a finite point.
Buffer<double> compute_linear_losses(Points points, Points weights, Worker& worker);

}  // namespace evogauge
