#include "boxes/boxes.hpp"

#include <optional>
#include <stdexcept>

#include "bindings/common.hpp"
#include "boxes/expectation.hpp"
#include "boxes/gradient.hpp"
#include "boxes/joint_improvement.hpp"
#include "hypervolume/reference_offsets.hpp"

namespace evogauge::bindings {
namespace {

using boxes::RankedBoxes;

Points as_bounded_points(const Array& array) {
    const Points points = as_points(array);
    if (points.dim > hypervolume::max_objectives)
        throw std::invalid_argument("too many objectives");
    return points;
}

py::object compute_corners(const Array& point_array, const Array& ideal_array,
                           const Array& ref_array, std::size_t limit, const py::tuple& options) {
    const Points points = as_bounded_points(point_array);
    const double* ideal = as_vector(ideal_array, points.dim).data();
    const double* ref = as_vector(ref_array, points.dim).data();
    py::object result = py::none();
    run_without_gil(options, [&](Worker& worker) {
        const boxes::Decomposition decomposition(points, ideal, ref, worker);
        const std::size_t count = decomposition.count_boxes(limit, worker);
        if (count > limit) return;
        double* out = nullptr;
        {
            const py::gil_scoped_acquire acquire;
            Array corners({std::size_t{2}, count, points.dim});
            out = corners.mutable_data();
            result = std::move(corners);
        }
        decomposition.write_corners(out, out + count * points.dim, 1.0 / double(count), worker);
    });
    return result;
}

std::optional<RankedBoxes> compute_ranked_boxes(const Array& point_array, const Array& ref_array,
                                                std::size_t limit, const py::tuple& options) {
    const Points points = as_bounded_points(point_array);
    const double* ref = as_vector(ref_array, points.dim).data();
    const std::vector<double> ideal(points.dim, -HUGE_VAL);
    return run_without_gil(options, [&](Worker& worker) -> std::optional<RankedBoxes> {
        const boxes::Decomposition decomposition(points, ideal.data(), ref, worker);
        const std::size_t count = decomposition.count_boxes(limit, worker);
        if (count > limit) return std::nullopt;
        return decomposition.collect_ranked_boxes(count, worker);
    });
}

py::tuple compute_expectations(const RankedBoxes& ranked_boxes, const Array& mean_array,
                               const Array& std_array, bool is_probability, bool is_log,
                               bool has_gradient, const py::tuple& options) {
    const Points means = as_points(mean_array, ranked_boxes.dim);
    const Points stds{as_vector(std_array, means.size * means.dim).data(), means.size, means.dim};
    Array values(static_cast<py::ssize_t>(means.size));
    Array gradients({std::size_t{2}, has_gradient ? means.size : 0, means.dim});
    boxes::ExpectationOutput output{is_log, values.mutable_data()};
    if (has_gradient) {
        output.mean_gradients = gradients.mutable_data();
        output.std_gradients = output.mean_gradients + means.size * means.dim;
    }
    const auto quantity = is_probability ? boxes::Quantity::improvement_probability
                                         : boxes::Quantity::expected_improvement;
    run_without_gil(options, [&](Worker& worker) {
        boxes::compute_expectations(ranked_boxes, {means, stds}, quantity, output, worker);
    });
    return py::make_tuple(values, gradients);
}

Array compute_gradient(const Array& point_array, const Array& ref_array, const py::tuple& options) {
    const Points points = as_bounded_points(point_array);
    const double* ref = as_vector(ref_array, points.dim).data();
    Array gradient({points.size, points.dim});
    double* out = gradient.mutable_data();
    run_without_gil(options, [&](Worker& worker) {
        boxes::compute_hypervolume_gradient(points, ref, out, worker);
    });
    return gradient;
}

Array compute_joint_improvements(const Array& candidate_array, std::size_t set_count,
                                 const Array& point_array, const Array& ref_array,
                                 const py::tuple& options) {
    const Points points = as_bounded_points(point_array);
    const Points candidates = as_points(candidate_array, points.dim);
    const double* ref = as_vector(ref_array, points.dim).data();
    Array volumes(static_cast<py::ssize_t>(set_count));
    double* out = volumes.mutable_data();
    run_without_gil(options, [&](Worker& worker) {
        boxes::compute_joint_improvements(candidates, set_count, points, ref, out, worker);
    });
    return volumes;
}

const SubmoduleRegistration boxes_registration("boxes", [](py::module_& module) {
    py::class_<RankedBoxes>(module, "RankedBoxes", py::module_local())
        .def("count_boxes", [](const RankedBoxes& self) { return self.sides.size() / self.dim; })
        .def("compute_expectations", &compute_expectations);
    module.def("compute_corners", &compute_corners);
    module.def("compute_gradient", &compute_gradient);
    module.def("compute_joint_improvements", &compute_joint_improvements);
    module.def("compute_ranked_boxes", &compute_ranked_boxes);
});

}  // namespace
}  // namespace evogauge::bindings
