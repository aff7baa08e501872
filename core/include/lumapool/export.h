// export.h: marks what the shared libraries export, and checks the language standard.
#pragma once

#if __cplusplus < 202002L
#error "lumapool needs C++20: compile with -std=c++20, or in qmake with CONFIG += c++20"
#endif

#define LUMAPOOL_API __attribute__((visibility("default")))
