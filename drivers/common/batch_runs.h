// batch_runs.h: cuts a batch into runs of rows that can be bound as one array for each parameter.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "lumapool/driver.h"

namespace lumapool::drivers {

inline bool has_bytes(const lumapool_value& value) { return value.type >= LUMAPOOL_TEXT; }

// The leading rows of a batch in which each parameter has one type, or is NULL.
struct Run {
  // Takes at least one row, and stops before its arrays would pass `most_bytes`.
  Run(std::span<const lumapool_value> batch, std::size_t width, std::size_t most_bytes)
      : columns(width) {
    for (std::vector<Column> grown = columns; rows * width < batch.size(); ++rows) {
      std::size_t row_bytes = 0;
      for (std::size_t index = 0; index < width; ++index) {
        if (!grown[index].take(batch[(rows * width) + index])) return;
        row_bytes += sizeof(lumapool_value) + grown[index].longest;
      }
      if (rows > 0 && (rows + 1) * row_bytes > most_bytes) return;
      columns = grown;
    }
  }

  struct Column {
    bool take(const lumapool_value& value) {
      if (type == LUMAPOOL_NULL) type = value.type;
      if (has_bytes(value)) longest = std::max(longest, value.size);
      return value.type == type || value.type == LUMAPOOL_NULL;
    }
    lumapool_type type = LUMAPOOL_NULL;
    std::size_t longest = 0;
  };

  std::vector<Column> columns;
  std::size_t rows = 0;
};

}  // namespace lumapool::drivers
