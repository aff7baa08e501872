// metrics.cc: Collector and Server, which join the watched pools to their formats.
#include "lumapool/metrics.h"

#include <prometheus/text_serializer.h>

#include "observability/families.h"
#include "observability/http_server.h"
#include "observability/watchlist.h"

namespace lumapool::metrics {

Collector::Collector(Options options)
    : options_(std::move(options)), pools_(std::make_unique<detail::Watchlist>()) {}

Collector::~Collector() = default;

void Collector::watch(Pool& pool) { pools_->add(Monitor(pool)); }

std::vector<prometheus::MetricFamily> Collector::Collect() const {
  return detail::to_families(pools_->read(), options_);
}

Server::Server(std::string_view address, Options options) : collector_(std::move(options)) {
  detail::Pages pages;
  pages["/metrics"] = {"text/plain; version=0.0.4; charset=utf-8", [this] {
                         return prometheus::TextSerializer().Serialize(collector_.Collect());
                       }};
  http_ = std::make_unique<detail::HttpServer>(address, collector_.options_.allowed_hosts,
                                               std::move(pages));
}

Server::~Server() = default;

int Server::port() const { return http_->port(); }

}  // namespace lumapool::metrics
