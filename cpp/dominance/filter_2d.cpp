// Non-dominated points in two objectives, without a full sort. The range of x is divided into
// buckets. A prefix minimum of y gives the dominance between buckets, and the rows of a small
// bucket are compared pairwise, without branches. In a large bucket, the row with the minimum y
// decides ties and duplicates, and only the rest is sorted and swept. The expected time is O(n) on
// smooth data, and at worst that of the sort.
#include "dominance/filter_2d.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <span>
#include <utility>

#include "dominance/distinct.hpp"
#include "support/simd.hpp"
#include "support/sort.hpp"

namespace evogauge {
namespace {

constexpr std::uint32_t no_row = UINT32_MAX;
constexpr std::uint32_t max_pairwise_size = 12;
constexpr std::size_t max_cached_size = 300'000;

struct Bucket {
    double min_y = HUGE_VAL;
    std::uint32_t last_row = no_row;
    std::uint32_t size = 0;
};

struct RowPair {
    std::uint32_t later, earlier;
};

// A monotone map from x to a bucket index.
class BucketMap {
public:
    // The range comes from a sample. Values outside it are clamped to the first or last bucket.
    BucketMap(Points points, std::size_t objective, std::size_t bucket_count)
        : last_bucket_(static_cast<double>(bucket_count - 1)) {
        double low = HUGE_VAL, high = -HUGE_VAL;
        const std::size_t stride = 1 + static_cast<std::size_t>(std::sqrt(points.size)) / 4;
        for (std::size_t row = 0; row < points.size; row += stride) {
            if (const double x = points[row][objective]; std::isfinite(x)) {
                low = std::min(low, x);
                high = std::max(high, x);
            }
        }
        origin_ = low;
        scale_ = last_bucket_ / (high - low);
        if (!std::isnormal(scale_) || scale_ < 0) scale_ = 0;
    }

    std::uint32_t get_bucket(double x) const {
        return static_cast<std::int32_t>(compute_positions(simd::broadcast(x))[0]);
    }

    // Writes the buckets of the rows [begin, end) to the same positions of `buckets`.
    void write_buckets(Points points, std::size_t objective, std::size_t begin, std::size_t end,
                       std::uint32_t* buckets) const {
        constexpr std::size_t lanes = simd::lanes<double>;
        for (; begin + lanes <= end; begin += lanes) {
            simd::Doubles xs{};
            for (std::size_t i = 0; i < lanes; ++i) xs[i] = points[begin + i][objective];
            const auto indices = __builtin_convertvector(compute_positions(xs),
                                                         simd::Vec<std::int32_t, simd::bytes / 2>);
            std::memcpy(buckets + begin, &indices, sizeof indices);
        }
        for (; begin < end; ++begin) buckets[begin] = get_bucket(points[begin][objective]);
    }

private:
    // NaN, from an infinite x and a scale of 0, maps to bucket 0 like every other x then.
    simd::Doubles compute_positions(simd::Doubles xs) const {
        return simd::min(simd::max((xs - origin_) * scale_, simd::Doubles{}),
                         simd::broadcast(last_bucket_));
    }

    double last_bucket_, origin_, scale_;
};

// Calls visit(i) for each positive flags[i]. `flags` is zero-padded to a multiple of 64.
template <class Visit>
void for_each_flag(const std::int8_t* flags, std::size_t size, Visit visit) {
    for (std::size_t first = 0; first < size; first += 64) {
        std::uint64_t bits = 0;
        for (std::size_t i = 0; i < 64; i += simd::bytes) {
            bits |= simd::get_less_mask(simd::Vec<std::int8_t>{}, simd::load(flags + first + i))
                    << i;
        }
        for (; bits != 0; bits &= bits - 1) visit(first + std::countr_zero(bits));
    }
}

// Fronts are often stored in order. Returns no flags unless x is strictly monotone in the row.
RowMask sweep_presorted(Points points, ObjectivePair pair, Worker& worker) {
    const bool is_descending = points[points.size - 1][pair.x] < points[0][pair.x];
    const std::ptrdiff_t direction = is_descending ? -1 : 1, stride = direction * points.dim;
    const std::size_t first_row = is_descending ? points.size - 1 : 0;
    RowMask mask(points.size);
    const double* point = points[first_row];
    std::uint8_t* flag = &mask[first_row];
    *flag = 1;
    double min_y = point[pair.y];
    for (std::size_t count = 1; count < points.size; ++count) {
        if (count % 4096 == 0) worker.poll_cancellation(4096);
        if (point[pair.x] >= (point + stride)[pair.x]) return {};
        point += stride;
        *(flag += direction) = point[pair.y] < min_y;
        min_y = std::min(min_y, point[pair.y]);
    }
    return mask;
}

// Compares each later row with its earlier row, and with all rows that precede that in its bucket.
void compare_pairwise(Points points, ObjectivePair pair, Duplicates duplicates, RowPair* row_pairs,
                      std::size_t count, const std::uint32_t* previous_rows, std::uint8_t* mask) {
    const bool drops_later = !is_duplicate_retained(duplicates, false, true);
    const bool drops_earlier = !is_duplicate_retained(duplicates, true, false);
    while (count > 0) {
        std::size_t next_count = 0;
        for (std::size_t i = 0; i < count; ++i) {
            const auto [later, earlier] = row_pairs[i];
            const double *a = points[later], *b = points[earlier];
            // A negative product shows that the rows are incomparable, as most are in a front.
            if (!((a[pair.x] - b[pair.x]) * (a[pair.y] - b[pair.y]) < 0)) {
                const bool later_covers = (a[pair.x] <= b[pair.x]) & (a[pair.y] <= b[pair.y]);
                const bool earlier_covers = (b[pair.x] <= a[pair.x]) & (b[pair.y] <= a[pair.y]);
                mask[later] &= !(earlier_covers & (!later_covers | drops_later));
                mask[earlier] &= !(later_covers & (!earlier_covers | drops_earlier));
            }
            const std::uint32_t previous = previous_rows[earlier];
            row_pairs[next_count] = {later, previous};
            next_count += previous != no_row;
        }
        count = next_count;
    }
}

// The row of a bucket that is minimal in (y, x) is non-dominated, and covers the rows from its x
// on. Decides those among `rows`, which are ascending and not dominated by an earlier bucket. Moves
// the others to the front, and returns their count. Each `last_row` becomes the minimal row.
std::size_t apply_bucket_minima(Points points, ObjectivePair pair, Duplicates duplicates,
                                const BucketMap& map, Bucket* buckets,
                                std::span<std::uint32_t> rows, std::uint8_t* mask, Worker& worker) {
    const auto for_each_row = [&](auto visit) {
        for_each_chunk(rows.size(), &worker, [=](std::size_t begin, std::size_t end) {
            for (const std::uint32_t row : rows.subspan(begin, end - begin)) {
                const double x = points[row][pair.x], y = points[row][pair.y];
                std::uint32_t& min_row = buckets[map.get_bucket(x)].last_row;
                visit(row, x, y, min_row, points[min_row][pair.x], points[min_row][pair.y]);
            }
        });
    };
    const bool prefers_last = duplicates == Duplicates::keep_last;
    for_each_row([=](std::uint32_t row, double x, double y, std::uint32_t& min_row, double min_x,
                     double min_y) {
        const bool wins_tie = (x < min_x) | ((x == min_x) & ((row > min_row) == prefers_last));
        if ((y < min_y) | ((y == min_y) & wins_tie)) min_row = row;
    });
    std::size_t count = 0;
    for_each_row([&](std::uint32_t row, double x, double y, std::uint32_t min_row, double min_x,
                     double min_y) {
        rows[count] = row;
        count += x < min_x;
        if (row == min_row) return;
        const bool is_copy = (x == min_x) & (y == min_y);
        mask[row] = is_copy & (duplicates == Duplicates::keep_all);
        if (duplicates == Duplicates::drop_all) mask[min_row] &= !is_copy;
    });
    return count;
}

// The sweep of Kung, Luccio and Preparata (1975) over `rows`, which are ascending.
void sweep_rows(Points points, ObjectivePair pair, Duplicates duplicates,
                std::span<const std::uint32_t> rows, RowMask& mask, Worker& worker) {
    Buffer<double> values(2 * rows.size());
    for_each_chunk(rows.size(), &worker, [&](std::size_t begin, std::size_t end) {
        for (std::size_t i = begin; i < end; ++i) {
            values[2 * i] = points[rows[i]][pair.x];
            values[2 * i + 1] = points[rows[i]][pair.y];
        }
    });
    const DistinctRows distinct({values.data(), rows.size(), 2}, {}, worker);
    const Points sorted = distinct.points();
    RowMask is_nondominated(sorted.size, 1);
    double min_y = sorted[0][1];
    for (std::size_t i = 1; i < sorted.size; ++i) {
        is_nondominated[i] = sorted[i][1] < min_y;
        min_y = std::min(min_y, sorted[i][1]);
    }
    distinct.for_each_row(duplicates, worker,
                          [&](std::size_t i, std::size_t index, bool is_retained) {
                              mask[rows[i]] = is_nondominated[index] & is_retained;
                          });
}

// Replaces each bucket's `min_y` by the minimum of the buckets before it. Bucket 0, which is never
// empty, gets NaN, since that fails every comparison.
void accumulate_minima(std::span<Bucket> buckets) {
    double min_y = std::exchange(buckets[0].min_y, NAN);
    for (Bucket& bucket : buckets.subspan(1))
        min_y = std::min(min_y, std::exchange(bucket.min_y, min_y));
}

RowMask filter_by_buckets(Points points, ObjectivePair pair, std::size_t bucket_count,
                          Duplicates duplicates, Worker& worker) {
    const std::size_t size = points.size;
    const BucketMap map(points, pair.x, bucket_count);
    Buffer<Bucket> bucket_storage(bucket_count);
    Buffer<std::uint32_t> row_storage(2 * size + 1);
    Bucket* const buckets = bucket_storage.data();
    std::uint32_t* const previous_rows = row_storage.data();
    // Holds each row's bucket, and is overwritten from the front with the rows to be swept.
    std::uint32_t* const row_buckets = previous_rows + size;
    for_each_chunk(size, &worker, [=](std::uint32_t begin, std::uint32_t end) {
        map.write_buckets(points, pair.x, begin, end, row_buckets);
        for (std::uint32_t row = begin; row < end; ++row) {
            Bucket& bucket = buckets[row_buckets[row]];
            bucket.min_y = std::min(bucket.min_y, points[row][pair.y]);
            previous_rows[row] = std::exchange(bucket.last_row, row);
            ++bucket.size;
        }
    });

    accumulate_minima(bucket_storage);

    RowMask mask(size);
    std::uint8_t* const flags = mask.data();
    std::size_t sweep_count = 0;
    constexpr std::size_t batch_size = 1024;
    for (std::size_t begin = 0; begin < size; begin += batch_size) {
        RowPair row_pairs[batch_size];
        std::size_t pair_count = 0;
        const std::size_t end = std::min(size, begin + batch_size);
        std::uint8_t is_large[batch_size];
        for (std::size_t row = begin; row < end; ++row) {
            const Bucket& bucket = buckets[row_buckets[row]];
            flags[row] = !(bucket.min_y <= points[row][pair.y]);
            is_large[row - begin] = bucket.size > max_pairwise_size;
        }
        std::int8_t needs_sweep[batch_size] = {}, needs_pairs[batch_size] = {};
        for (std::size_t row = begin; row < end; ++row) {
            needs_sweep[row - begin] = flags[row] & is_large[row - begin];
            needs_pairs[row - begin] =
                flags[row] & ~is_large[row - begin] & (previous_rows[row] != no_row);
        }
        for_each_flag(needs_sweep, end - begin,
                      [&](std::size_t i) { row_buckets[sweep_count++] = begin + i; });
        for_each_flag(needs_pairs, end - begin, [&](std::size_t i) {
            row_pairs[pair_count++] = {static_cast<std::uint32_t>(begin + i),
                                       previous_rows[begin + i]};
        });
        compare_pairwise(points, pair, duplicates, row_pairs, pair_count, previous_rows, flags);
        worker.poll_cancellation(8 * (end - begin));
    }
    sweep_count = apply_bucket_minima(points, pair, duplicates, map, buckets,
                                      {row_buckets, sweep_count}, flags, worker);
    if (sweep_count > 0)
        sweep_rows(points, pair, duplicates, {row_buckets, sweep_count}, mask, worker);
    return mask;
}

// Copies the rows into groups of adjacent x, so that each group is filtered within the cache.
RowMask filter_by_groups(Points points, ObjectivePair pair, Duplicates duplicates, Worker& worker) {
    const std::size_t size = points.size, group_count = std::min<std::size_t>(size / 4096, 512);
    const BucketMap map(points, pair.x, group_count);
    Buffer<Bucket> groups(group_count);
    for_each_chunk(size, &worker, [&](std::size_t begin, std::size_t end) {
        for (std::size_t row = begin; row < end; ++row) {
            Bucket& group = groups[map.get_bucket(points[row][pair.x])];
            group.min_y = std::min(group.min_y, points[row][pair.y]);
            ++group.size;
        }
    });
    accumulate_minima(groups);
    Buffer<std::uint32_t> cursors(group_count);
    for (std::uint32_t group = 0, end = 0; group < group_count; ++group) {
        cursors[group] = std::exchange(end, end + groups[group].size);
    }
    Buffer<double> values(2 * size);
    Buffer<std::uint32_t> rows(size);
    prefault_pages(values, &worker);
    prefault_pages(rows, &worker);
    for_each_chunk(size, &worker, [&](std::uint32_t begin, std::uint32_t end) {
        for (std::uint32_t row = begin; row < end; ++row) {
            const double x = points[row][pair.x], y = points[row][pair.y];
            const std::size_t index = cursors[map.get_bucket(x)]++;
            values[2 * index] = x;
            values[2 * index + 1] = y;
            rows[index] = row;
        }
    });
    RowMask mask(size, 1);
    const auto filter_group = [&](std::size_t index, Worker& task_worker) {
        const Bucket& group = groups[index];
        if (group.size == 0) return;
        const std::size_t begin = cursors[index] - group.size;
        const Points members{&values[2 * begin], group.size, 2};
        const std::size_t bucket_count = std::min(members.size, max_cached_size);
        const RowMask group_mask =
            filter_by_buckets(members, {0, 1, 1}, bucket_count, duplicates, task_worker);
        for (std::size_t i = 0; i < members.size; ++i) {
            if (!group_mask[i] || group.min_y <= members[i][1]) mask[rows[begin + i]] = 0;
        }
    };
    worker.for_each(group_count, filter_group);
    return mask;
}

}  // namespace

ObjectivePair find_most_conflicting_pair(Points points) {
    constexpr std::size_t max_objectives = 255;
    const std::size_t dim = std::min(points.dim, max_objectives);
    const std::size_t sample_count = std::clamp<std::size_t>(points.size / 4, 1, 64);
    std::array<std::uint64_t, max_objectives> is_less, is_greater;
    std::fill_n(is_less.begin(), dim, 0);
    std::fill_n(is_greater.begin(), dim, 0);
    // Two additive recurrences select rows evenly, whatever their order.
    std::uint32_t first = 0, second = 0;
    for (std::size_t sample = 0; sample < sample_count; ++sample) {
        const double* a = points[(first += 0xC13FA9A9) * std::uint64_t{points.size} >> 32];
        const double* b = points[(second += 0x91E10DA5) * std::uint64_t{points.size} >> 32];
        for (std::size_t k = 0; k < dim; ++k) {
            is_less[k] = 2 * is_less[k] + (a == b || a[k] < b[k]);
            is_greater[k] = 2 * is_greater[k] + (a == b || a[k] > b[k]);
        }
    }
    ObjectivePair best{0, dim - 1, 0};
    int max_count = 0;
    for (std::size_t x = 0; x < dim; ++x) {
        for (std::size_t y = x + 1; y < dim; ++y) {
            const int count =
                std::popcount((is_less[x] & is_greater[y]) | (is_greater[x] & is_less[y]));
            if (count <= max_count) continue;
            max_count = count;
            best = {x, y, count / static_cast<double>(sample_count)};
        }
    }
    return best;
}

RowMask find_nondominated_2d(Points points, ObjectivePair pair, Duplicates duplicates,
                             Worker& worker) {
    const std::size_t size = validate_point_count(points.size);
    if (RowMask mask = sweep_presorted(points, pair, worker); !mask.empty()) return mask;
    // If many rows are dominated, a small table eliminates most of them.
    if (pair.conflict < 0.9) {
        return filter_by_buckets(points, pair, std::min<std::size_t>(size / 4 + 1, 4096),
                                 duplicates, worker);
    }
    if (size > max_cached_size) return filter_by_groups(points, pair, duplicates, worker);
    return filter_by_buckets(points, pair, size, duplicates, worker);
}

}  // namespace evogauge
