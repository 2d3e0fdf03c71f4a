#include <algorithm>
#include <cmath>
#include <cstdint>
#include <deque>
#include <tuple>
#include <utility>

#include "bindings/common.hpp"
#include "estimate/bounds.hpp"
#include "estimate/estimate.hpp"
#include "estimate/pruned_search.hpp"
#include "estimate/runtime.hpp"
#include "hypervolume/exact.hpp"
#include "hypervolume/partial_volume.hpp"
#include "hypervolume/reference_offsets.hpp"

namespace evogauge::bindings {
namespace {

using hypervolume::Volume;

bool is_float_array(py::handle object, py::ssize_t ndim) {
    return is_plain_array(object) && py::reinterpret_borrow<Array>(object).ndim() == ndim;
}

// Takes unvalidated arguments, since validation in Python costs more than a small front.
py::object try_hypervolume(py::handle rows, py::handle ref, double max_seconds,
                           const py::tuple& options) {
    if (!is_float_array(rows, 2)) return py::none();
    const auto array = py::reinterpret_borrow<Array>(rows);
    const auto dim = static_cast<std::size_t>(array.shape(1));
    if (array.size() == 0 || dim > hypervolume::max_objectives) return py::none();
    double ref_values[hypervolume::max_objectives];
    if (PyFloat_Check(ref.ptr())) {
        std::fill_n(ref_values, dim, PyFloat_AS_DOUBLE(ref.ptr()));
    } else {
        if (!is_float_array(ref, 1)) return py::none();
        const auto values = py::reinterpret_borrow<Array>(ref);
        if (values.size() != array.shape(1)) return py::none();
        std::copy_n(values.data(), dim, ref_values);
    }
    const Points points = as_points(array);
    if (hypervolume::estimate_seconds(points) > max_seconds) return py::none();
    const Volume volume = run_without_gil(options, [&](Worker& worker) {
        return hypervolume::compute_hypervolume(points, ref_values, worker);
    });
    if (volume.has_nan) return py::none();
    return py::make_tuple(volume.get_value(), volume.get_logarithm());
}

std::vector<Points> as_sets(const std::vector<Array>& arrays, const Array& ref) {
    std::vector<Points> sets;
    sets.reserve(arrays.size());
    for (const Array& array : arrays) sets.push_back(as_points(array, ref.size()));
    return sets;
}

py::tuple compute_hypervolumes(const std::vector<Array>& arrays, const Array& ref,
                               const py::tuple& options) {
    const std::vector<Points> sets = as_sets(arrays, ref);
    const double* ref_values = ref.data();
    const auto volumes = run_without_gil(options, [&](Worker& worker) {
        return hypervolume::compute_hypervolumes(sets, ref_values, worker);
    });
    std::vector<double> values;
    std::vector<double> logarithms;
    for (const Volume& volume : volumes) {
        values.push_back(volume.get_value());
        logarithms.push_back(volume.get_logarithm());
    }
    return py::make_tuple(to_array(values), to_array(logarithms));
}

Array estimate_seconds(const std::vector<Array>& arrays, const Array& ref) {
    std::vector<double> seconds;
    for (const Points& points : as_sets(arrays, ref)) {
        seconds.push_back(hypervolume::estimate_seconds(points));
    }
    return to_array(seconds);
}

py::tuple sample_runtime(const std::vector<Array>& arrays, const Array& ref, std::size_t path_count,
                         std::uint64_t seed, const py::tuple& options) {
    const std::vector<Points> sets = as_sets(arrays, ref);
    const double* ref_values = ref.data();
    const estimate::RuntimeSample sample = run_without_gil(options, [&](Worker& worker) {
        return estimate::sample_runtime(sets, ref_values, path_count, seed, worker);
    });
    return py::make_tuple(sample.total_seconds, sample.path_seconds, sample.serial_seconds);
}

py::list compute_bounds(const std::vector<Array>& arrays, const Array& ref, double max_ratio,
                        double time_limit, const py::tuple& options) {
    const std::vector<Points> sets = as_sets(arrays, ref);
    const double* ref_values = ref.data();
    const auto bounds = run_without_gil(options, [&](Worker& worker) {
        return estimate::compute_volume_bounds(sets, ref_values, max_ratio, time_limit, worker);
    });
    py::list results;
    for (const auto [lower, upper, exponent] : bounds) {
        results.append(py::make_tuple(lower, upper, exponent));
    }
    return results;
}

py::tuple refine_estimate(const Array& array, const Array& ref, double rtol, double quantile,
                          double max_unseen_hits, double max_exact_seconds, bool allows_rays,
                          std::uint64_t seed, const py::tuple& options) {
    const Points points = as_points(array);
    if (points.dim > hypervolume::max_objectives) throw py::value_error("too many objectives");
    const double* ref_values = as_vector(ref, points.dim).data();
    const bool has_timeout = !options[1].is_none();
    const double timeout = has_timeout ? options[1].cast<double>() : HUGE_VAL;
    const estimate::Request request{
        rtol, quantile, max_unseen_hits, 1e9 * max_exact_seconds, 1e9 * timeout, allows_rays, seed};
    estimate::Estimate result{.high = HUGE_VAL};
    try {
        run_without_gil(options, [&](Worker& worker) {
            estimate::refine_estimate(points, ref_values, request, worker, result);
        });
    } catch (const py::error_already_set& error) {
        if (!has_timeout || !error.matches(PyExc_TimeoutError)) throw;
    }
    if (std::isinf(result.high)) {  // the timeout came during the first pass over the points
        const py::tuple untimed_options = options.attr("_replace")(py::arg("deadline") = HUGE_VAL);
        result = run_without_gil(untimed_options, [&](Worker& worker) {
            return estimate::compute_trivial_estimate(points, ref_values, worker);
        });
    }
    return py::make_tuple(py::make_tuple(result.value, result.low, result.high), result.exponent,
                          result.sample_count, static_cast<int>(result.method));
}

// Ranges of positions of several sets. See the stub for the contract.
class BoxComputation {
public:
    using Segment = std::tuple<std::size_t, std::uint64_t, std::uint64_t>;

    BoxComputation(std::vector<Array> arrays, Array ref,
                   const std::vector<std::vector<Segment>>& boxes)
        : arrays_(std::move(arrays)), ref_(std::move(ref)), sets_(as_sets(arrays_, ref_)) {
        for (const auto& box : boxes) {
            std::vector<hypervolume::WorkRange> ranges;
            for (std::size_t i = 0; i < box.size(); ++i) {
                const auto [set_index, begin, end] = box[i];
                ranges.push_back({begin, end});
                if (i + 1 < box.size() && std::get<0>(box[i + 1]) == set_index) continue;
                if (set_index >= sets_.size()) throw py::index_error("no such set");
                set_indices_.push_back(set_index);
                parts_.emplace_back(std::exchange(ranges, {}));
            }
            box_ends_.push_back(parts_.size());
        }
    }

    void run(double progress_per_second, double time_limit, const py::tuple& options) {
        const double* ref = ref_.data();
        run_without_gil(options, [&](Worker& worker) {
            std::size_t first = 0;
            const auto task = [&](std::size_t index, Worker& task_worker) {
                if (index > 0 && task_worker.get_elapsed_seconds() > time_limit) return;
                const Points points = sets_[set_indices_[first + index]];
                const double seconds = hypervolume::estimate_seconds(points);
                parts_[first + index].compute(points, ref, progress_per_second * seconds,
                                              time_limit, task_worker);
            };
            try {
                for (const std::size_t end : box_ends_) {
                    worker.for_each(end - first, task);
                    first = end;
                }
            } catch (const hypervolume::TimeLimitReached&) {  // NOLINT(bugprone-empty-catch)
                // The caller finds the remaining ranges by subtraction.
            }
        });
    }

    py::list take_results() {
        py::list results;
        for (std::size_t index = 0; index < parts_.size(); ++index) {
            const auto [ranges, volume] = parts_[index].take_result();
            if (ranges.empty()) continue;
            py::list pairs;
            for (const auto [begin, end] : ranges) pairs.append(py::make_tuple(begin, end));
            const py::int_ high(static_cast<std::int64_t>(volume.significand >> 64));
            const py::int_ low(static_cast<std::uint64_t>(volume.significand));
            results.append(py::make_tuple(
                set_indices_[index], pairs, (high << py::int_(64)) + low,
                volume.is_infinite ? py::object(py::none()) : py::int_(volume.exponent)));
        }
        return results;
    }

private:
    std::vector<Array> arrays_;
    Array ref_;
    std::vector<Points> sets_;
    std::deque<hypervolume::PartialVolume> parts_;  // one for each set of each box
    std::vector<std::size_t> set_indices_;          // by part
    std::vector<std::size_t> box_ends_;             // indices of parts
};

const SubmoduleRegistration volume_registration("volume", [](py::module_& module) {
    module.attr("POSITION_COUNT") = hypervolume::position_count;
    module.def("try_hypervolume", &try_hypervolume);
    module.def("compute_hypervolumes", &compute_hypervolumes);
    module.def("estimate_seconds", &estimate_seconds);
    module.def("sample_runtime", &sample_runtime);
    module.def("compute_bounds", &compute_bounds);
    module.def("refine_estimate", &refine_estimate);
    module.attr("SEARCH_ROUNDING_ERROR") = estimate::search_rounding_error;
    py::class_<BoxComputation>(module, "BoxComputation", py::module_local())
        .def(py::init<std::vector<Array>, Array,
                      const std::vector<std::vector<BoxComputation::Segment>>&>())
        .def("run", &BoxComputation::run)
        .def("take_results", &BoxComputation::take_results);
});

}  // namespace
}  // namespace evogauge::bindings
