// Attainment surfaces in three objectives, by the sweep of Fonseca, Guerreiro, López-Ibáñez and
// Paquete (2011). For n points in N runs it takes O(n N^2) steps, the maximum size of all levels.
// Each corner is the join of a corner of the level below and a point of one more run, so the sweep
// can record the runs that attain it in O(1), as a tree.
#include <algorithm>
#include <stdexcept>
#include <utility>

#include "attainment/surfaces.hpp"
#include "dominance/distinct.hpp"
#include "dominance/dominance.hpp"
#include "support/rank_set.hpp"
#include "support/sort.hpp"

namespace evogauge {
namespace {

constexpr std::size_t no_step = RankSet::none;

template <class T>
void copy_values(const T* source, std::size_t count, T* destination, Worker& worker) {
    for_each_chunk(count, &worker, [=](std::size_t begin, std::size_t end) {
        std::copy(source + begin, source + end, destination + begin);
    });
}

// As push_back, whose reallocation of hundreds of megabytes would delay cancellation.
template <class T>
void append_value(Buffer<T>& buffer, T value, Worker& worker) {
    if (buffer.size() == buffer.capacity()) [[unlikely]] {
        Buffer<T> larger;
        larger.reserve(2 * buffer.size() + 16);
        larger.resize(buffer.size());
        copy_values(buffer.data(), buffer.size(), larger.data(), worker);
        buffer.swap(larger);
    }
    buffer.push_back(value);
}

// The minimal points of a region of the plane. A step is identified by the rank of its x.
class RankedStaircase {
public:
    RankedStaircase(std::size_t rank_count, Worker& worker)
        : steps_(rank_count + 1), ys_(rank_count) {
        prefault_pages(ys_, &worker);
    }

    double get_y(std::size_t step) const { return ys_[step]; }
    // Returns the last step at or before `x`.
    std::size_t find_floor(std::size_t x) const { return steps_.find_previous(x + 1); }
    std::size_t find_next(std::size_t x) const { return steps_.find_next(x); }
    // Returns `find_floor(x)`, or the first step if there is none.
    std::size_t find_start(std::size_t x) const {
        const std::size_t step = find_floor(x);
        return step == no_step ? find_next(x) : step;
    }

    bool covers_point(std::size_t x, double y) const {
        const std::size_t step = find_floor(x);
        return step != no_step && ys_[step] <= y;
    }

    // Inserts a step unless it is covered, after calling on_erase(step) for those it dominates.
    template <class OnErase>
    bool insert_step(std::size_t x, double y, OnErase on_erase) {
        const std::size_t floor = find_floor(x);
        if (floor != no_step && ys_[floor] <= y) return false;
        if (floor == x) on_erase(x);
        for (std::size_t step = find_next(x); step != no_step && ys_[step] >= y;
             step = find_next(step)) {
            on_erase(step);
            steps_.erase(step);
        }
        steps_.insert(x);
        ys_[x] = y;
        return true;
    }

private:
    RankSet steps_;
    Buffer<double> ys_;
};

// Sweeps z, and maintains the staircase of each run and of each level.
class SurfaceSweep {
public:
    SurfaceSweep(Buffer<double> xs, std::size_t run_count, std::span<const std::size_t> levels,
                 bool tracks_runs, Worker& worker)
        : xs_(std::move(xs)), tracks_runs_(tracks_runs), worker_(worker) {
        const std::size_t rank_count = xs_.size();
        for (std::size_t run = 0; run < run_count; ++run) runs_.emplace_back(rank_count, worker);
        for (std::size_t level = 0; level < levels.back(); ++level) {
            levels_.push_back({.steps = RankedStaircase(rank_count, worker),
                               .step_nodes = Buffer<std::uint32_t>(tracks_runs ? rank_count : 0)});
            prefault_pages(levels_.back().step_nodes, &worker);
        }
        for (const std::size_t level : levels) {
            levels_[level - 1].is_requested = true;
            levels_[level - 1].step_zs.resize(rank_count);
            prefault_pages(levels_[level - 1].step_zs, &worker);
        }
    }

    // One more run now attains the region that the point dominates and its run did not. Within that
    // region, each level gains what the level below it covered.
    void add_point(std::size_t x, double y, double z, std::uint32_t run) {
        worker_.poll_cancellation(32);
        RankedStaircase& run_steps = runs_[run];
        if (run_steps.covers_point(x, y)) return;
        z_ = z;
        for (std::size_t level = std::min(started_count_, levels_.size() - 1); level > 0; --level) {
            // A level that covers the point does not change, nor do those below it.
            if (levels_[level].steps.covers_point(x, y)) break;
            update_level(level, x, y, run);
        }
        add_corner(levels_[0], x, y, {0, run});
        started_count_ += run_steps.find_floor(xs_.size() - 1) == no_step;
        run_steps.insert_step(x, y, [](std::size_t) {});
        check_corner_count(std::max(corner_count_, run_sets_.size() / max_nodes_per_corner));
    }

    Surfaces3d collect_surfaces() {
        Surfaces3d surfaces{.corners = {}, .corner_nodes = {}, .run_sets = std::move(run_sets_)};
        for (Level& level : levels_) {
            if (!level.is_requested) continue;
            for (std::size_t step = level.steps.find_start(0); step != no_step;
                 step = level.steps.find_next(step)) {
                worker_.poll_cancellation(16);
                record_corner(level, step);
            }
            const DistinctRows sorted({level.corners.data(), level.corners.size() / 3, 3}, {},
                                      worker_);
            copy_values(sorted.points().data, level.corners.size(), level.corners.data(), worker_);
            surfaces.corners.push_back(std::move(level.corners));
            if (!tracks_runs_) continue;
            auto& nodes = surfaces.corner_nodes.emplace_back(level.corner_nodes.size());
            sorted.for_each_row(Duplicates::keep_all, worker_,
                                [&](std::size_t row, std::size_t index, bool) {
                                    nodes[index] = level.corner_nodes[row];
                                });
        }
        return surfaces;
    }

private:
    // Where z is tied, steps that never become corners have nodes too.
    static constexpr std::size_t max_nodes_per_corner = 4;

    struct Level {
        RankedStaircase steps;
        Buffer<std::uint32_t> step_nodes;
        bool is_requested = false;
        Buffer<double> step_zs{};  // the z at which each step was inserted
        Buffer<double> corners{};
        Buffer<std::uint32_t> corner_nodes{};
    };

    void record_corner(Level& level, std::size_t step) {
        for (const double value : {xs_[step], level.steps.get_y(step), level.step_zs[step]}) {
            append_value(level.corners, value, worker_);
        }
        if (tracks_runs_) append_value(level.corner_nodes, level.step_nodes[step], worker_);
        ++corner_count_;
    }

    // A step is recorded when it is erased. One that is erased at its own z was never minimal.
    void add_corner(Level& level, std::size_t x, double y, RunSetNode run_set) {
        const bool is_inserted = level.steps.insert_step(x, y, [&](std::size_t step) {
            if (level.is_requested && level.step_zs[step] < z_) record_corner(level, step);
        });
        if (!is_inserted) return;
        if (level.is_requested) level.step_zs[x] = z_;
        if (tracks_runs_) {
            level.step_nodes[x] = run_sets_.size();
            append_value(run_sets_, run_set, worker_);
        }
    }

    // Traverses the level below from the point's x, until that level or the run reaches its y.
    void update_level(std::size_t level, std::size_t x, double y, std::uint32_t run) {
        const Level& lower = levels_[level - 1];
        const RankedStaircase& run_steps = runs_[run];
        for (std::size_t step = lower.steps.find_start(x); step != no_step;
             step = lower.steps.find_next(step)) {
            worker_.poll_cancellation(16);
            const std::size_t corner_x = std::max(step, x),
                              run_step = run_steps.find_floor(corner_x);
            const double corner_y = std::max(lower.steps.get_y(step), y);
            if (run_step == no_step || run_steps.get_y(run_step) > corner_y) {
                add_corner(levels_[level], corner_x, corner_y,
                           {tracks_runs_ ? lower.step_nodes[step] : 0, run});
            } else if (run_steps.get_y(run_step) <= y) {
                return;
            }
            if (corner_y == y) return;
        }
    }

    Buffer<double> xs_;
    bool tracks_runs_;
    Worker& worker_;
    std::vector<RankedStaircase> runs_;
    std::vector<Level> levels_;
    Buffer<RunSetNode> run_sets_{RunSetNode{0, 0}};
    std::size_t started_count_ = 0, corner_count_ = 0;
    double z_ = 0;
};

}  // namespace

Surfaces3d sweep_surfaces_3d(Runs runs, std::span<const std::size_t> levels, bool tracks_runs,
                             Worker& worker) {
    // Each staircase has a cell for every x, so large runs are filtered first.
    constexpr std::size_t min_filtered_size = 4096, max_cell_count = 200'000'000;
    struct RankedPoint {
        double key, y;  // The key is z.
        std::uint32_t x, run;
    };
    std::vector<RowMask> masks(runs.size());
    for (std::size_t run = 0; run < runs.size(); ++run) {
        if (runs[run].size >= min_filtered_size)
            masks[run] = find_nondominated(runs[run], Duplicates::keep_first, worker);
    }
    Buffer<double> xs;
    Buffer<RankedPoint> points;
    for (const auto [x, run, row] : pool_runs(runs, worker)) {
        worker.poll_cancellation(16);
        if (!masks[run].empty() && !masks[run][row]) continue;
        if (xs.empty() || xs.back() != x) append_value(xs, x, worker);
        const double* point = runs[run][row];
        append_value(points, {point[2], point[1], std::uint32_t(xs.size() - 1), run}, worker);
    }
    if (xs.size() > max_cell_count / runs.size()) {
        throw std::length_error(
            "in three objectives, the run count times the total count of non-dominated points "
            "must not exceed 200 million");
    }
    sort_by_key(points.data(), points.size(), &worker);

    SurfaceSweep sweep(std::move(xs), runs.size(), levels, tracks_runs, worker);
    for (const auto [z, y, x, run] : points) sweep.add_point(x, y, z, run);
    return sweep.collect_surfaces();
}

}  // namespace evogauge
