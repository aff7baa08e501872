// family_writer.cc: gathers samples by family, under lumapool's names or HikariCP's.
#include "observability/family_writer.h"

#include <algorithm>
#include <array>
#include <limits>

namespace lumapool::metrics::detail {
namespace {

using prometheus::MetricType;

struct Alias {
  std::string_view own;
  std::string_view tracker;  // Both without their "hikaricp_".
  std::string_view micrometer;
  double tracker_unit = 1e9;  // In nanoseconds.
};

constexpr auto aliases = std::to_array<Alias>({
    {"open_connections", "connections", "connections"},
    {"active_connections", "active_connections", "connections_active"},
    {"idle_connections", "idle_connections", "connections_idle"},
    {"waiters", "pending_threads", "connections_pending"},
    {"max_connections", "max_connections", "connections_max"},
    {"min_idle_connections", "min_connections", "connections_min"},
    {"timeouts_total", "connection_timeout_total", "connections_timeout_total"},
    {"wait_seconds", "connection_acquired_nanos", "connections_acquire_seconds", 1},
    {"hold_seconds", "connection_usage_millis", "connections_usage_seconds", 1e6},
    {"connect_seconds", "connection_creation_millis", "connections_creation_seconds", 1e6},
});

struct Spelling {
  std::string name;
  double unit = 1e9;
};

Spelling spell(std::string_view own, Names names) {
  const auto* alias = std::ranges::find(aliases, own, &Alias::own);
  if (names == Names::lumapool || alias == aliases.end()) return {"lumapool_" + std::string(own)};
  if (names == Names::hikaricp_micrometer) return {"hikaricp_" + std::string(alias->micrometer)};
  return {"hikaricp_" + std::string(alias->tracker), alias->tracker_unit};
}

double seconds(std::chrono::duration<double> length) { return length.count(); }

}  // namespace

prometheus::ClientMetric& FamilyWriter::add(Metric metric, MetricType type, Labels labels) {
  const auto [place, is_new] = places_.try_emplace(metric.name, families_.size());
  if (is_new) {
    families_.push_back({spell(metric.name, names_).name, std::string(metric.help), type, {}});
  }
  prometheus::ClientMetric& sample = families_[place->second].metric.emplace_back();
  sample.label.reserve(1 + labels.size());
  sample.label.push_back({"pool", pool_});
  sample.label.insert(sample.label.end(), labels);
  return sample;
}

void FamilyWriter::gauge(Metric metric, double value, Labels labels) {
  add(metric, MetricType::Gauge, labels).gauge.value = value;
}

void FamilyWriter::counter(Metric metric, std::uint64_t value, Labels labels) {
  add(metric, MetricType::Counter, labels).counter.value = static_cast<double>(value);
}

void FamilyWriter::histogram(Metric metric, const Histogram& histogram) {
  const double unit = spell(metric.name, names_).unit;
  auto& out = add(metric, MetricType::Histogram, {}).histogram;
  out.sample_sum = seconds(histogram.sum) * (1e9 / unit);
  out.bucket.reserve(histogram.counts.size());
  for (std::size_t i = 0; i < histogram.counts.size(); ++i) {
    const double bound = i < Histogram::bounds.size()
                             ? static_cast<double>(Histogram::bounds[i]) / unit
                             : std::numeric_limits<double>::infinity();
    out.bucket.push_back({out.sample_count += histogram.counts[i], bound});
  }
}

void FamilyWriter::summary(Metric metric, const StatementStatistics& statement, Labels labels) {
  add(metric, MetricType::Summary, labels).summary = {statement.calls,
                                                      seconds(statement.total_time),
                                                      {{0.5, seconds(statement.p50)},
                                                       {0.95, seconds(statement.p95)},
                                                       {0.99, seconds(statement.p99)}}};
}

}  // namespace lumapool::metrics::detail
