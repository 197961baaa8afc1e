#pragma once

namespace fovea {

/// How much work a solver spends on its answer. Each solver maps it to a preset of its own.
enum class Effort { fast, normal, high };

}  // namespace fovea
