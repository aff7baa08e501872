// metrics.cc: Collector and Server, which join the watched pools to their formats.
#include "lumapool/metrics.h"

#include <prometheus/text_serializer.h>

#include "observability/families.h"
#include "observability/http_server.h"
#include "observability/page/page.h"
#include "observability/status_json.h"
#include "observability/watchlist.h"

namespace lumapool::metrics {
namespace {

constexpr std::size_t statements_on_page = 100;

detail::Page fixed_page(const char* content_type, std::string_view text) {
  return {content_type, [text] { return std::string(text); }};
}

}  // namespace

Collector::Collector(Options options)
    : options_(std::move(options)), pools_(std::make_unique<detail::Watchlist>()) {}

Collector::~Collector() = default;

void Collector::watch(Pool& pool) { pools_->add(Monitor(pool)); }

void Collector::watch_all() { pools_->add_all(); }

std::vector<prometheus::MetricFamily> Collector::Collect() const {
  return detail::to_families(pools_->read(options_.statement_series), options_);
}

Server::Server(std::string_view address, Options options) : collector_(std::move(options)) {
  detail::Pages pages;
  pages["/metrics"] = {"text/plain; version=0.0.4; charset=utf-8", [this] {
                         return prometheus::TextSerializer().Serialize(collector_.Collect());
                       }};
  pages["/status.json"] = {"application/json", [this] {
                             return detail::to_status_json(
                                 collector_.pools_->read(statements_on_page),
                                 std::chrono::system_clock::now());
                           }};
  pages["/"] = fixed_page("text/html; charset=utf-8", detail::status_html);
  pages["/status.css"] = fixed_page("text/css; charset=utf-8", detail::status_css);
  pages["/status.js"] = fixed_page("text/javascript; charset=utf-8", detail::status_js);
  http_ = std::make_unique<detail::HttpServer>(address, collector_.options_.allowed_hosts,
                                               std::move(pages));
}

Server::~Server() = default;

int Server::port() const { return http_->port(); }

}  // namespace lumapool::metrics
