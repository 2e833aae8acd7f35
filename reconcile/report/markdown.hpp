#pragma once

#include <string>

#include "reconcile/plan/plan.hpp"

// A plan as one comment for a merge request. All text from outside stands in code blocks.
namespace reconcile {

// GitHub's limit, in characters.
constexpr std::size_t max_comment_size = 65'536;

std::string plan_markdown(const Plan& plan, const std::string& cluster, const CommandWriter& write);
std::string error_markdown(const io::Error& error);

} // namespace reconcile
