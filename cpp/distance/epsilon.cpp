// The epsilon indicators of Zitzler, Thiele, Laumanns, Fonseca and Grunert da Fonseca (2003): the
// maximum, over the targets (reference points), of the minimum shift or factor by which some point
// covers the target. The maximum so far is a lower bound, and a target is resolved once any point
// covers it within that bound. A few targets are solved exactly, which raises the bound. The others
// are resolved by the first stage that succeeds: single points, small samples, a bitmap
// filter, larger samples, and the tree search. It takes from O((n + m) d) to, at worst, O(n m d).
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "distance/bitmap_filter.hpp"
#include "distance/epsilon_variants.hpp"
#include "distance/minimax.hpp"
#include "distance/search.hpp"
#include "distance/vector_rows.hpp"
#include "support/simd.hpp"

namespace evogauge {
namespace {

using simd::Doubles;

constexpr std::size_t lanes = simd::lanes<double>;

template <class Variant>
class EpsilonSolver {
public:
    EpsilonSolver(Points points, Points reference, Worker& worker)
        : points_(points),
          reference_(reference),
          point_rows_(points),
          reference_rows_(reference),
          dim_(points.dim),
          threshold_(round_up(dim_, lanes)),
          pending_(reference.size),
          worker_(worker) {
        std::iota(pending_.begin(), pending_.end(), 0);
        // A golden-ratio stride makes each sample uniform even if the points are sorted.
        sample_stride_ = points.size * 618 / 1000 + 1;
        while (std::gcd(sample_stride_, points.size) != 1) ++sample_stride_;
    }

    double solve() {
        // Some point must cover each objective's minimum target. For a factor, this bound is often
        // tight.
        if (Variant::is_multiplicative) {
            lower_bound_ = compute_epsilon(compute_minima(point_rows_).data(),
                                           compute_minima(reference_rows_).data());
        }
        const double covered_fraction = resolve_by_single_points();
        if (8 * pending_.size() <= points_.size) resolve_directly();
        if (prefers_small_samples(covered_fraction)) resolve_by_small_samples();
        if (!is_finished() && pending_.size() > max_direct_targets) resolve_by_bitmaps();
        while (!is_finished() && pending_.size() <= max_direct_targets) resolve_target(0);
        if (!is_finished()) resolve_by_large_samples();
        if (!is_finished()) resolve_by_tree();
        return lower_bound_;
    }

private:
    static constexpr std::size_t max_direct_targets = 6, batch_size = BitmapFilter::batch_size;

    bool is_finished() const { return pending_.empty() || lower_bound_ == infinity; }

    // Resolves the pending target at `position`, and returns a point that covers it.
    const double* resolve_target(std::size_t position) {
        const std::uint32_t row = std::exchange(pending_[position], pending_.back());
        pending_.pop_back();
        return find_covering_point(reference_rows_[row]);
    }

    // Farthest-first traversal: solves the target that the points found so far cover worst, among a
    // sample, and removes the targets that one point covers. If the sets are far apart, few rounds
    // suffice. Returns the fraction of the last sample that its best point covered.
    double resolve_by_single_points() {
        constexpr std::size_t sample_size = 32, max_slow_rounds = 3;
        constexpr std::size_t max_solution_count = 12, max_candidate_count = 16;
        const double *point = point_rows_[0], *previous_point = point;
        double covered_fraction = 0;
        for (std::size_t slow_rounds = 0, candidate_row = 0;
             slow_rounds < max_slow_rounds && !is_finished();) {
            const std::size_t previous_count = pending_.size();
            std::array<const double*, sample_size> targets;
            std::size_t target_count = 0;
            // A higher bound lets a pass remove more, so many targets justify several solutions.
            const std::size_t solution_count =
                1 + std::min(previous_count / (4 * points_.size + 512), max_solution_count - 1);
            for (std::size_t offset = 0; offset < solution_count; ++offset) {
                const std::size_t stride = 1 + pending_.size() / sample_size;
                std::size_t worst_position = 0;
                double max_epsilon = -infinity;
                target_count = 0;
                for (std::size_t position = offset * stride / solution_count;
                     position < pending_.size(); position += stride) {
                    const double* target = reference_rows_[pending_[position]];
                    targets[target_count++] = target;
                    const double epsilon = std::min(compute_epsilon(point, target),
                                                    compute_epsilon(previous_point, target));
                    worst_position = epsilon > max_epsilon ? position : worst_position;
                    max_epsilon = std::max(max_epsilon, epsilon);
                }
                previous_point = std::exchange(point, resolve_target(worst_position));
            }

            // The best point for an extreme target may cover little else, so others compete.
            const std::span sample(targets.data(), target_count);
            const double* best_point = point;
            std::size_t covered_count = count_covered(point, sample);
            for (std::size_t i = std::min(previous_count / 128, max_candidate_count); i > 0; --i) {
                candidate_row = (candidate_row + sample_stride_) % points_.size;
                const std::size_t count = count_covered(point_rows_[candidate_row], sample);
                if (count > covered_count) best_point = point_rows_[candidate_row];
                covered_count = std::max(covered_count, count);
            }
            covered_fraction = (covered_count - 1.0) / target_count;
            // A pass should resolve one target in `max_ratio`, unless it is much cheaper than the
            // pass over the points was.
            const bool has_few_targets = 4 * previous_count < points_.size;
            const std::size_t max_ratio = has_few_targets ? 8 : 4;
            if (covered_fraction * max_ratio >= 1 || has_few_targets) remove_covered_by(best_point);
            slow_rounds += max_ratio * (previous_count - pending_.size()) < previous_count;
            if (slow_rounds > 0 && !has_few_targets && prefers_small_samples(covered_fraction))
                break;
        }
        return covered_fraction;
    }

    // If one point covers many targets, a few points cover most, and bitmaps are not amortized.
    bool prefers_small_samples(double covered_fraction) const {
        return covered_fraction >= 0.1 &&
               pending_.size() <= 2 * std::min(points_.size, BitmapFilter::max_points);
    }

    // Few targets may not amortize an index, so they get a budget of passes over the points first.
    void resolve_directly() {
        constexpr std::size_t max_passes = 5;
        const std::size_t scan_limit = scanned_count_ + max_passes * points_.size;
        while (!is_finished() && scanned_count_ < scan_limit) {
            remove_covered_by(resolve_target(pending_.size() / 2));
            scanned_count_ += pending_.size();
        }
    }

    Buffer<double> compute_minima(const VectorRows& rows) const {
        Buffer<double> minima(threshold_.size(), infinity);
        // Chunks stay in the cache between the passes for different objectives.
        const std::size_t chunk_size = 1 + 2048 / dim_;
        for (std::size_t begin = 0; begin < rows.size(); begin += chunk_size) {
            const std::size_t end = std::min(rows.size(), begin + chunk_size);
            for (std::size_t k = 0; k < dim_; k += lanes) {
                Doubles minimum = simd::min(simd::load(&minima[k]), simd::load(rows[end - 1] + k));
                for (std::size_t row = begin + 1; row < end; row += 2) {
                    minimum = simd::min(minimum, simd::min(simd::load(rows[row - 1] + k),
                                                           simd::load(rows[row] + k)));
                }
                simd::store(&minima[k], minimum);
            }
            worker_.poll_cancellation(1000);
        }
        return minima;
    }

    // Solving k pending targets leaves about 1 / k of the others uncovered. Once that no longer
    // raises `lower_bound_`, most pending targets are covered by less than a bucket width.
    void resolve_by_bitmaps() {
        BitmapFilter filter(point_rows_, dim_, pending_.size());
        // A filter over a sample of the points has many false negatives.
        const std::size_t max_slow_rounds = points_.size <= BitmapFilter::max_points ? 4 : 1;
        double filtered_bound = -infinity;
        for (std::size_t slow_rounds = 0; slow_rounds < max_slow_rounds && !is_finished() &&
                                          pending_.size() > max_direct_targets;) {
            const std::size_t previous_count = pending_.size();
            const std::size_t count =
                max_slow_rounds +
                std::min({2 * previous_count / points_.size, previous_count / 8, std::size_t{28}});
            for (std::size_t i = count; i-- > 0;)
                resolve_target((2 * i + 1) * previous_count / (2 * count));
            if (std::exchange(filtered_bound, lower_bound_) == lower_bound_) return;
            // Targets that tie with `lower_bound_` pass the filter, so a first batch decides.
            const auto batch = std::span(pending_).first(std::min(batch_size, pending_.size()));
            if (pending_.size() > 4 * batch_size &&
                std::popcount(apply_filter(filter, batch)) > int{batch_size - batch_size / 8})
                return;
            retain_batches([&](auto rows) { return apply_filter(filter, rows); });
            slow_rounds += 4 * pending_.size() >= 3 * previous_count;
        }
    }

    // Returns a bit for each of `rows` that the filter does not show to be covered.
    std::uint64_t apply_filter(BitmapFilter& filter, std::span<const std::uint32_t> rows) const {
        filter.locate_corners(rows.size(), [&, bound = lower_bound_](std::size_t i, std::size_t k) {
            return Variant::solve_for_value(simd::load(reference_rows_[rows[i]] + k), bound);
        });
        std::uint64_t keep_mask = 0;
        for (std::size_t i = rows.size(); i-- > 0;)
            keep_mask = 2 * keep_mask + !filter.has_point_below(i);
        return keep_mask;
    }

    // The targets with the largest `minima_` are the most likely to raise `lower_bound_`.
    void resolve_worst_targets(std::size_t count) {
        const std::size_t chunk_size = (pending_.size() + count - 1) / count;
        for (std::size_t first = 0; first < pending_.size(); first += chunk_size) {
            const auto targets =
                std::span(pending_).subspan(first, std::min(chunk_size, pending_.size() - first));
            std::uint32_t worst = 0;
            double maximum = lower_bound_;
            for (const std::uint32_t target : targets) {
                if (minima_[target] <= maximum) continue;
                maximum = minima_[target];
                worst = target;
            }
            if (maximum > lower_bound_) find_covering_point(reference_rows_[worst]);
        }
    }

    // Tests the pending targets against as many new points as all earlier samples had, and at least
    // `min_count`. Returns false, and does nothing, unless is_affordable(that count).
    bool resolve_by_sample(std::size_t min_count, auto is_affordable) {
        const std::size_t size = points_.size;
        const std::size_t count =
            std::min(std::max(sampled_count_, round_up(min_count, KdTree::block_size)),
                     size - sampled_count_);
        if (is_finished() || count == 0 || !is_affordable(count)) return false;
        if (sampled_count_ == 0) {
            minima_.resize(reference_.size);
            for (const std::uint32_t target : pending_) minima_[target] = infinity;
        }
        Buffer<double> sample(count * dim_);
        for (std::size_t i = 0, row = std::uint64_t{sampled_count_} * sample_stride_ % size;
             i < count; ++i, row += sample_stride_, row -= row >= size ? size : 0) {
            worker_.poll_cancellation(10 + dim_);
            std::copy_n(points_[row], dim_, &sample[i * dim_]);
        }
        sampled_count_ += count;
        search_tree(KdTree({sample.data(), count, dim_}, 0, Variant::split_rule, worker_),
                    reference_, pending_, EpsilonMeasure<Variant>{}, {.stop_value = lower_bound_},
                    minima_.data(), worker_);
        // Limit the exact solutions to a fraction of the sample's cost.
        const std::size_t exact_count = count * pending_.size() * dim_ / (40 * size + 8192);
        resolve_worst_targets(std::min<std::size_t>(1 + exact_count, 64));
        retain_pending([&](std::uint32_t target) { return minima_[target] > lower_bound_; });
        return true;
    }

    // Continues while each sample resolves a third of the pending targets.
    void resolve_by_small_samples() {
        std::size_t previous_count = SIZE_MAX / 2;
        while (resolve_by_sample(16, [&](std::size_t) {
            return pending_.size() > max_direct_targets &&
                   3 * pending_.size() <= 2 * std::exchange(previous_count, pending_.size());
        })) {
        }
    }

    // Continues until the samples have cost a fraction of what the tree would.
    void resolve_by_large_samples() {
        // Costs are in scans of one point for one target.
        const std::size_t size = points_.size;
        const double build_cost = 100.0 * size, search_cost = 150 + 8 * std::sqrt(size);
        const auto estimate_tree_cost = [&] { return build_cost + search_cost * pending_.size(); };
        // The tree prunes less in many objectives, so there the samples get a larger budget.
        double budget = (dim_ < 8 ? 1.12 : 1.3) * estimate_tree_cost();
        constexpr std::size_t min_sample_cost = 40'000;
        const std::size_t min_count = min_sample_cost / (pending_.size() * dim_) + 1;
        while (resolve_by_sample(min_count, [&](std::size_t count) {
            const double pending_count = pending_.size();
            budget -= count * pending_count;
            return sampled_count_ == 0 || budget >= estimate_tree_cost() ||
                   (size - sampled_count_) * pending_count <= estimate_tree_cost();
        })) {
        }
    }

    // Keeps the pending targets whose bit is set in compute_keep_mask(batch of at most 64 rows).
    // With a mask, no load has to wait for the address of an earlier store.
    void retain_batches(auto compute_keep_mask) {
        std::uint32_t* next = pending_.data();
        for (std::span<const std::uint32_t> remaining = pending_; !remaining.empty();) {
            const auto rows = remaining.first(std::min(batch_size, remaining.size()));
            remaining = remaining.subspan(rows.size());
            for (std::uint64_t mask = compute_keep_mask(rows); mask != 0; mask &= mask - 1) {
                *next++ = rows[std::countr_zero(mask)];
            }
            worker_.poll_cancellation(rows.size() * dim_);
        }
        pending_.resize(next - pending_.data());
    }

    void retain_pending(auto predicate) {
        retain_batches([=](std::span<const std::uint32_t> rows) {
            std::uint64_t keep_mask = 0;
            for (const std::uint32_t row : rows)
                keep_mask = keep_mask >> 1 | std::uint64_t{predicate(row)} << 63;
            return keep_mask >> (64 - rows.size());
        });
    }

    // Returns a point that covers `target` within `lower_bound_`, which is raised if none does.
    const double* find_covering_point(const double* target) {
        constexpr std::size_t growth = 16;
        worker_.poll_cancellation(points_.size * dim_);
        const double* best = point_rows_[0];
        double minimum = compute_epsilon(best, target);
        // Strided passes come first: otherwise sorted points would improve `minimum` at every row.
        std::size_t stride = 1;
        while (stride * growth < points_.size) stride *= growth;
        for (std::size_t row = stride; minimum > lower_bound_; row += stride) {
            for (std::size_t k = 0; k < dim_; k += lanes) {
                const Doubles values = Variant::solve_for_value(simd::load(target + k), minimum);
                simd::store(&threshold_[k], pad_lanes(values, k, infinity));
            }
            for (;; row += stride) {
                row = find_row_within_threshold(row, stride);
                if (row >= points_.size && stride == 1) {
                    lower_bound_ = minimum;
                    return best;
                }
                if (row >= points_.size) {
                    stride /= growth;
                    row = 0;
                } else if (const double value = compute_epsilon(point_rows_[row], target);
                           value < minimum) {
                    minimum = value;
                    best = point_rows_[row];
                    break;
                } else if (point_rows_[row] != best) {
                    exclude_ties(point_rows_[row], target, minimum);
                }
            }
        }
        return best;
    }

    // Lowers `threshold_` below the values of `point` that do not improve on `minimum`.
    void exclude_ties(const double* point, const double* target, double minimum) {
        for (std::size_t k = 0; k < dim_; ++k) {
            if (Variant::compute_epsilon(simd::broadcast(point[k]), target[k])[0] >= minimum)
                threshold_[k] = std::min(threshold_[k], std::nextafter(point[k], -infinity));
        }
    }

    std::size_t find_row_within_threshold(std::size_t first_row, std::size_t stride) {
        const auto exceeds = [](Doubles threshold, Doubles values) { return threshold < values; };
        const std::size_t last_row = apply_row_test(threshold_, exceeds, [&](auto is_outside) {
            const Points points = points_;
            const std::size_t uncopied_count = point_rows_.get_uncopied_count();
            std::size_t row = first_row;
            while (row < uncopied_count && is_outside(points[row])) row += stride;
            while (row < points.size && is_outside(point_rows_[row])) row += stride;
            return row;
        });
        // `stride` is a power of two.
        scanned_count_ += (last_row - first_row) >> std::countr_zero(stride);
        return last_row;
    }

    // Calls function(is_uncovered), which tests whether `point` fails to cover a target within
    // `lower_bound_`. The test is exact, so a tie counts as covered.
    auto apply_coverage_test(const double* point, auto function) {
        for (std::size_t k = 0; k < dim_; k += lanes)
            simd::store(&threshold_[k], pad_lanes(simd::load(point + k), k, NAN));
        const auto exceeds = [bound = lower_bound_](Doubles values, Doubles target) {
            return Variant::compute_epsilon(values, target) > bound;
        };
        return apply_row_test(threshold_, exceeds, function);
    }

    std::size_t count_covered(const double* point, std::span<const double* const> targets) {
        return targets.size() - apply_coverage_test(point, [&](auto is_uncovered) {
                   return std::ranges::count_if(targets, is_uncovered);
               });
    }

    void remove_covered_by(const double* point) {
        apply_coverage_test(point, [&](auto is_uncovered) {
            retain_pending(
                [=, this, targets = reference_,
                 uncopied_count = reference_rows_.get_uncopied_count()](std::size_t row) {
                    if (row >= uncopied_count) [[unlikely]]
                        return is_uncovered(reference_rows_[row]);
                    return is_uncovered(targets[row]);
                });
        });
    }

    // `values` with `padding` in the lanes past the last objective.
    Doubles pad_lanes(Doubles values, std::size_t k, double padding) const {
        const auto inside = (simd::iota<std::int64_t>() + std::int64_t(k)) < std::int64_t(dim_);
        return inside ? values : simd::broadcast(padding);
    }

    double compute_epsilon(const double* point, const double* target) const {
        Doubles maximum = simd::broadcast(-infinity);
        for (std::size_t k = 0; k < dim_; k += lanes) {
            const Doubles terms =
                Variant::compute_epsilon(simd::load(point + k), simd::load(target + k));
            maximum = simd::max(pad_lanes(terms, k, -infinity), maximum);
        }
        return simd::reduce_max(maximum);
    }

    // Searches samples of increasing density, so that each starts from a high `lower_bound_`.
    void resolve_by_tree() {
        constexpr std::size_t growth = 8;
        // Most searches stop early, so they amortize fewer tree levels.
        const KdTree tree(points_, pending_.size() / 4, Variant::split_rule, worker_);
        Buffer<std::uint32_t> sample(pending_.size());
        std::size_t stride = 1;
        while (stride * growth * growth < pending_.size()) stride *= growth;
        for (bool is_first_round = true; stride > 0; stride /= growth, is_first_round = false) {
            std::size_t size = 0;
            for (std::size_t step = 0; step * stride < pending_.size(); ++step) {
                sample[size] = pending_[step * stride];
                size += is_first_round || step % growth != 0;
            }
            const std::span rows(sample.data(), size);
            const double progress_fraction =
                static_cast<double>(size) / static_cast<double>(pending_.size());
            search_tree(tree, reference_, rows, EpsilonMeasure<Variant>{},
                        {.stop_value = lower_bound_, .progress_fraction = progress_fraction},
                        minima_.data(), worker_);
            for (const std::uint32_t row : rows)
                lower_bound_ = std::max(lower_bound_, minima_[row]);
        }
    }

    Points points_, reference_;
    VectorRows point_rows_, reference_rows_;
    std::size_t dim_;
    Buffer<double> threshold_;
    Buffer<std::uint32_t> pending_;
    Buffer<double> minima_;
    std::size_t sampled_count_ = 0, sample_stride_ = 0;
    std::size_t scanned_count_ = 0;  // of rows, by the stages without an index
    double lower_bound_ = -infinity;
    Worker& worker_;
};

}  // namespace

double compute_additive_epsilon(Points points, Points reference, Worker& worker) {
    return points.size == 0 ? infinity : EpsilonSolver<Additive>(points, reference, worker).solve();
}

double compute_multiplicative_epsilon(Points points, Points reference, Worker& worker) {
    return points.size == 0 ? infinity
                            : EpsilonSolver<Multiplicative>(points, reference, worker).solve();
}

}  // namespace evogauge
