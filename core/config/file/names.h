// names.h: matches names as people spell them.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace lumapool::detail {

// The same for maximum_pool_size, maximumPoolSize and maximum-pool-size.
std::string folded(std::string_view name);

// The choice that `name` most likely means. There must be one.
std::string_view nearest(std::string_view name, std::span<const std::string_view> choices);

}  // namespace lumapool::detail
