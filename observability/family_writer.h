// family_writer.h: gathers the samples of many pools into Prometheus's families.
#pragma once

#include <prometheus/metric_family.h>

#include <initializer_list>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "lumapool/metrics.h"

namespace lumapool::metrics::detail {

struct Metric {
  std::string_view name;  // Static, and without its "lumapool_".
  std::string_view help;
};

class FamilyWriter {
 public:
  using Labels = std::initializer_list<prometheus::ClientMetric::Label>;

  explicit FamilyWriter(Names names) : names_(names) {}

  // For the samples that follow.
  void set_pool(const std::string& name) { pool_ = name; }

  void gauge(Metric metric, double value, Labels labels = {});
  void counter(Metric metric, std::uint64_t value, Labels labels = {});
  void histogram(Metric metric, const Histogram& histogram);
  void summary(Metric metric, const StatementStatistics& statement, Labels labels);

  std::vector<prometheus::MetricFamily> finish() && { return std::move(families_); }

 private:
  prometheus::ClientMetric& add(Metric metric, prometheus::MetricType type, Labels labels);

  Names names_;
  std::string pool_;
  std::vector<prometheus::MetricFamily> families_;
  std::unordered_map<std::string_view, std::size_t> places_;
};

}  // namespace lumapool::metrics::detail
