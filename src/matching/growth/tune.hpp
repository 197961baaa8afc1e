#pragma once
#include <cstdlib>
inline float tune(const char* name, float value) {
  const char* s = std::getenv(name);
  return s ? std::atof(s) : value;
}
