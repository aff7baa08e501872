// status_json.h: writes pools' snapshots as the JSON that the status page shows. Pure.
#pragma once

#include <chrono>
#include <cstdint>
#include <span>
#include <string>

#include "observability/reading.h"

namespace lumapool::metrics::detail {

std::string to_status_json(std::span<const Reading> pools,
                           std::chrono::system_clock::time_point now);

// With U+FFFD for each bad byte, as one would make Prometheus refuse the whole scrape.
std::string as_utf8(const std::string& text);

// The same in JSON and in labels.
std::string show_statement_id(std::uint64_t id);

}  // namespace lumapool::metrics::detail
