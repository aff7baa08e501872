// query_bulk.h: the query benchmark's tables for many rows at once.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "tests/bench/query_clients.h"

namespace lumapool::bench {

/// A database with a native plugin, and the table item.
struct NativeRoute {
  std::string plugin;
  std::string client;  ///< The bare client library's name.
  std::string url;
  std::function<std::unique_ptr<BareReader>()> open_bare;
};

void print_batch_table(const std::vector<NativeRoute>& routes, int rounds);
void print_stream_table(const std::vector<NativeRoute>& routes, int rounds);
/// As the last, for routes that have no bare client.
void print_buffering_table(const std::vector<NativeRoute>& routes, int rounds);

}  // namespace lumapool::bench
