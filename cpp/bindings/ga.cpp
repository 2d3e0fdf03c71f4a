#include <algorithm>
#include <cstdint>
#include <limits>
#include <stdexcept>

#include "bindings/common.hpp"
#include "ga/apply.hpp"
#include "ga/minimize.hpp"
#include "problems/function.hpp"

namespace evogauge::bindings {
namespace {

using ga::Space;
using std::size_t;
using Seed = std::uint64_t;

ga::Ranges to_ranges(Points pairs) {
    ga::Ranges ranges;
    for (size_t gene = 0; gene < pairs.size; ++gene) {
        ranges.low.push_back(pairs[gene][0]);
        ranges.high.push_back(pairs[gene][1]);
    }
    return ranges;
}

Space make_space(const Array& bounds, const Array& init_bounds) {
    Space space{to_ranges(as_points(bounds, 2)), to_ranges(as_points(init_bounds, 2))};
    if (space.dim() == 0 || space.init_bounds.low.size() != space.dim()) {
        throw std::invalid_argument("bounds and init_bounds must have the same nonzero length");
    }
    return space;
}

py::tuple to_tuple(const ga::RunResult& result) {
    return py::make_tuple(to_array(result.best), result.value, result.evaluations,
                          to_array(result.improvement_evaluations),
                          to_array(result.improvement_values));
}

py::tuple minimize_benchmark(const problems::Function& function, const ga::Algorithm& algorithm,
                             const Space& space, std::uint64_t budget, double target, Seed seed,
                             const py::tuple& options) {
    if (space.dim() != function.dim())
        throw std::invalid_argument("the space and the function differ in dimension");
    const auto evaluate = [&](const double* rows, size_t stride, size_t count,
                              std::uint64_t first_evaluation, double* values) {
        function.compute_errors(rows, stride, count, {seed, first_evaluation}, values);
    };
    return to_tuple(run_without_gil(options, [&](Worker& worker) {
        return ga::minimize({evaluate, 256, function.cost()}, algorithm, space, {budget, target},
                            seed, worker);
    }));
}

// Holds the GIL throughout: the interpreter switches threads while it runs `function`.
// `convert(result, count)` checks any result that is not a plain float, and makes it an array.
py::tuple minimize_callable(const py::object& function, bool vectorized, const py::object& convert,
                            const ga::Algorithm& algorithm, const Space& space,
                            std::uint64_t budget, double target, Seed seed,
                            const py::tuple& options) {
    const size_t dim = space.dim();
    const auto evaluate = [&](const double* rows, size_t stride, size_t count, std::uint64_t,
                              double* values) {
        // A new array for each call, since the function may keep it or write to it.
        Array x = vectorized ? Array({count, dim}) : Array(static_cast<py::ssize_t>(dim));
        for (size_t row = 0; row < count; ++row) {
            std::copy_n(rows + row * stride, dim, x.mutable_data() + row * dim);
        }
        const py::object result = function(x);
        if (count == 1 && PyFloat_Check(result.ptr())) {
            *values = PyFloat_AS_DOUBLE(result.ptr());
        } else {
            const Array converted = convert(result, count);
            std::ranges::copy(as_vector(converted, count), values);
        }
    };
    // Any call may be slow, so the run reports after each.
    constexpr size_t cost = 1'000'000;
    const size_t max_batch_size = vectorized ? std::numeric_limits<size_t>::max() : 1;
    return to_tuple(run_monitored(options, [&](Worker& worker) {
        return ga::minimize({evaluate, max_batch_size, cost}, algorithm, space, {budget, target},
                            seed, worker);
    }));
}

// One point, or rows of them.
Points as_genes(const Array& array, const Space& space) {
    if (array.ndim() == 1) return {as_vector(array, space.dim()).data(), 1, space.dim()};
    return as_points(array, space.dim());
}

// A new array of the prototype's shape, which fill(data, worker) writes without the GIL.
template <class Fill>
Array fill_new_array(const Array& prototype, const py::tuple& options, Fill fill) {
    Array array(std::vector(prototype.shape(), prototype.shape() + prototype.ndim()));
    double* data = array.mutable_data();
    run_without_gil(options, [&](Worker& worker) { fill(data, worker); });
    return array;
}

template <class Settings, class... Fields>
void define_settings(py::module_& module, const char* name) {
    py::class_<Settings>(module, name, py::module_local()).def(py::init<Fields...>());
}

const SubmoduleRegistration ga_registration("ga", [](py::module_& module) {
    using namespace ga;
    py::class_<Space>(module, "Space", py::module_local()).def(py::init(&make_space));
    define_settings<Blx, double>(module, "Blx");
    define_settings<Bga, double, bool, double>(module, "Bga");
    define_settings<Tournament, size_t, bool>(module, "Tournament");
    define_settings<Nam, size_t>(module, "Nam");
    define_settings<Resampling, size_t>(module, "Resampling");
    define_settings<Divergence, double, unsigned>(module, "Divergence");
    define_settings<ReplaceWorst>(module, "ReplaceWorst");
    define_settings<Wams, size_t, size_t>(module, "Wams");
    define_settings<SteadyState, size_t, Selection, Blx, Bga, Replacement>(module, "SteadyState");
    define_settings<Generational, size_t, Selection, Blx, double, Bga, bool, bool>(module,
                                                                                   "Generational");
    define_settings<Chc, size_t, Blx, unsigned, Restart, size_t, bool>(module, "Chc");

    module.def("minimize_benchmark", &minimize_benchmark);
    module.def("minimize_callable", &minimize_callable);

    module.def("cross_rows", [](Blx blx, const Array& first, const Array& second,
                                const Space& space, Seed seed, const py::tuple& options) {
        const Points first_parents = as_genes(first, space);
        const Points second_parents = as_genes(second, space);
        return fill_new_array(first, options, [&](double* results, Worker& worker) {
            cross_rows(blx, first_parents, second_parents, space, seed, results, worker);
        });
    });
    module.def("mutate_rows", [](Bga bga, const Array& array, const Space& space, Seed seed,
                                 const py::tuple& options) {
        const Points rows = as_genes(array, space);
        return fill_new_array(array, options, [&](double* results, Worker& worker) {
            mutate_rows(bga, rows, space, seed, results, worker);
        });
    });
    module.def("select_parent_pairs",
               [](const Selection& selection, const Array& array, const Array& fitness,
                  size_t count, Seed seed, const py::tuple& options) {
                   const Points members = as_points(array);
                   const Values values = as_vector(fitness, members.size);
                   return to_array(run_without_gil(options, [&](Worker& worker) {
                       return select_parent_pairs(selection, members, values, count, seed, worker);
                   }));
               });
    module.def("find_replaced_member", [](const Replacement& replacement, const Array& array,
                                          const Array& fitness, const Array& child_array,
                                          double child_value, Seed seed, const py::tuple& options) {
        const Points members = as_points(array);
        const Values values = as_vector(fitness, members.size);
        const Values child = as_vector(child_array, members.dim);
        return run_without_gil(options, [&](Worker& worker) {
            return find_replaced_member(replacement, members, values, child, child_value, seed,
                                        worker);
        });
    });
    module.def("compute_gray_distances", [](unsigned bits, const Array& first, const Array& second,
                                            const Space& space, const py::tuple& options) {
        const Points left = as_genes(first, space);
        const Points right = as_genes(second, space);
        return to_array(run_without_gil(options, [&](Worker& worker) {
            return compute_gray_distances(bits, left, right, space, worker);
        }));
    });
    module.def("select_distant_pairs", [](unsigned bits, const Array& array, const Space& space,
                                          size_t threshold, Seed seed, const py::tuple& options) {
        const Points members = as_points(array, space.dim());
        return to_array(run_without_gil(options, [&](Worker& worker) {
            return select_distant_pairs(bits, members, space, threshold, seed, worker);
        }));
    });
    module.def("restart_rows", [](const Restart& restart, const Array& array, const Array& fitness,
                                  const Space& space, Seed seed, const py::tuple& options) {
        const Points members = as_points(array, space.dim());
        const Values values = as_vector(fitness, members.size);
        return fill_new_array(array, options, [&](double* results, Worker& worker) {
            restart_rows(restart, members, values, space, seed, results, worker);
        });
    });
});

}  // namespace
}  // namespace evogauge::bindings
