#pragma once

#include "hypervolume/reference_offsets.hpp"
#include "support/task_scheduler.hpp"

namespace evogauge::contributions {

// Returns `rows`, which lie above `low`, without most of those that lie below another row. No
// product of their distances from `low` may overflow.
hypervolume::ReferenceOffsets remove_covered_rows(const hypervolume::ReferenceOffsets& rows,
                                                  const double* low, Worker& worker);

}  // namespace evogauge::contributions
