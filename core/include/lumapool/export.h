// export.h: marks what the shared libraries export.
#pragma once

#define LUMAPOOL_API __attribute__((visibility("default")))
