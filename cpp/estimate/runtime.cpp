// Knuth's estimator of the size of a search tree (1975), applied to measured time.
//
// The paths through a node are allocated to its children by systematic sampling, in proportion to
// their estimated costs. The time of each visited node is divided by the probability of the visit,
// so an inaccurate cost model adds variance but no bias.
#include "estimate/runtime.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "hypervolume/box_decomposition.hpp"
#include "hypervolume/decomposition_probe.hpp"
#include "hypervolume/dispatch.hpp"
#include "hypervolume/exact.hpp"
#include "support/random.hpp"

namespace evogauge::estimate {
namespace {

using namespace hypervolume;

class RuntimeSampler final : public Traversal {
public:
    RuntimeSampler(std::size_t path_count, std::uint64_t seed, Worker& worker)
        : path_{static_cast<double>(path_count)},
          random_(seed),
          worker_(worker),
          last_seconds_(worker.get_elapsed_seconds()) {}

    RuntimeSample get_sample() const { return sample_; }

    bool is_requested(std::uint64_t) const override { return true; }

    FixedPointVolume visit_children(const Fork& fork) override {
        record_seconds(restart_timer());
        const PathState parent = path_;
        double phase = random_.draw_uniform();
        for (std::size_t index = 0; index < fork.get_child_count(); ++index) {
            const double cost_fraction = fork.get_cost(index) / fork.get_total_cost();
            const double path_count = parent.path_count * cost_fraction;
            phase += path_count;
            if (phase < 1) continue;
            phase -= std::floor(phase);
            path_ = {std::max(path_count, 1.0), parent.weight / std::min(path_count, 1.0),
                     parent.cost_fraction * cost_fraction};
            fork.solve_child(index, worker_);
            record_leaf_seconds(restart_timer(), 1);
        }
        path_ = parent;
        return 0;
    }

    // A large decomposition is extrapolated from two subsets, by a power law.
    bool intercept_decomposition(const RankedFront& front, Worker& worker) override {
        constexpr std::size_t min_extrapolated_size = 800;
        record_seconds(restart_timer());
        const auto measure_subset = [&](std::size_t step) {
            compute_box_decomposition(subsample_front(front, step), worker, 0);
            return restart_timer();
        };
        // With fewer objectives, a decomposition has too few boxes at a time for threads.
        const double serial_fraction = front.dim <= 4 ? 1 : front.dim == 5 ? 0.3 : 0.1;
        if (front.size < min_extrapolated_size) {
            record_leaf_seconds(measure_subset(1), 1);
            return true;
        }
        const double sixteenth_seconds = measure_subset(16);
        const double quarter_seconds = measure_subset(4);
        const double max_growth =
            std::exp2(static_cast<double>(std::max<std::size_t>(front.dim - 2, 2)));
        const double growth = quarter_seconds / std::max(sixteenth_seconds, 1e-9);
        // Fitted. The growth of the corner count slows with the size, while corners that survive
        // many blocks add to it. In eight objectives few do.
        const double final_growth =
            (4 + 0.6 * (std::clamp(growth, 4.0, max_growth) - 4)) * (front.dim < 8 ? 1.3 : 1);
        record_leaf_seconds(quarter_seconds * final_growth, serial_fraction);
        return true;
    }

private:
    struct PathState {
        double path_count;         // expected through the current node, given that it is visited
        double weight = 1;         // the inverse probability of the visit
        double cost_fraction = 1;  // of the root's cost
    };

    double restart_timer() {
        const double start_seconds = std::exchange(last_seconds_, worker_.get_elapsed_seconds());
        return last_seconds_ - start_seconds;
    }

    // For work that only one box does.
    void record_leaf_seconds(double seconds, double serial_fraction) {
        sample_.total_seconds += path_.weight * seconds;
        sample_.serial_seconds += path_.weight * path_.cost_fraction * serial_fraction * seconds;
    }

    void record_seconds(double seconds) {
        record_leaf_seconds(seconds, 1);
        sample_.path_seconds += path_.weight * path_.cost_fraction * seconds;
    }

    PathState path_;
    Random random_;
    Worker& worker_;
    double last_seconds_;
    RuntimeSample sample_;
};

}  // namespace

RuntimeSample sample_runtime(std::span<const Points> sets, const double* ref,
                             std::size_t path_count, std::uint64_t seed, Worker& worker) {
    RuntimeSampler sampler(path_count, seed, worker);
    const RecursionNode root{&worker, 1, 0, {}, &sampler};
    root.fork(
        sets.size(),
        [&](std::size_t index) { return estimate_cost(sets[index].size, sets[index].dim); },
        [&](std::size_t index, RecursionNode child) {
            return traverse_hypervolume(sets[index], ref, child, [](int) {}).significand;
        });
    return sampler.get_sample();
}

}  // namespace evogauge::estimate
