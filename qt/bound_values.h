// bound_values.h: what is done to a query's values on their way to the stock driver.
#pragma once

#include <QVariant>

namespace lumapool::qt {

// Text from fromRawData() or QStringLiteral only points to memory, which may be gone by the time a
// kept statement or a worker that was left behind reads it. Makes it a copy, and says if it had to.
template <typename Text>
bool copy_if_raw(Text& text) {
  if (text.capacity() >= text.size()) return false;
  text.detach();
  return true;
}

// The same for each value, and for each cell of a batch.
bool copy_raw_data(QVariantList& values);
// Puts the `originals` back where a call has left their copies unchanged, as their owner may write
// to their memory before the next.
void restore_raw_data(QVariantList& values, const QVariantList& originals);

// QMYSQL would send each time as its own zone's clock shows it.
void convert_to_utc(QVariantList& values);

}  // namespace lumapool::qt
