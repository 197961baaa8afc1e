#pragma once

#include <string>
#include <string_view>

namespace fovea::learning {

/// The unit in a name such as "u [mV]", "u (mV)" or "u/mV"; empty if there is none.
[[nodiscard]] std::string unit_in_name(std::string_view name);

/// The same for a column of times, where "time_ms" and "seconds" have one too.
[[nodiscard]] std::string unit_in_time_name(std::string_view name);

/// A cell of a row of units, without its brackets.
[[nodiscard]] std::string unit_in_cell(std::string_view cell);

/// Whether both are known, and are not two spellings of one unit. Case counts: mV is not MV.
[[nodiscard]] bool units_differ(std::string_view first, std::string_view second);

}  // namespace fovea::learning
