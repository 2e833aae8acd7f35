#pragma once

#include "reconcile/gather/rehearse.hpp"

namespace reconcile {

// If an upgrade changes a Secret for no reason that we can see, rehearses it once more. A value
// that then differs again is one that the chart makes up.
void render_secrets_again(ReleaseFacts& facts, const Steps& steps, const HelmInput& input,
                          const Services& services);

} // namespace reconcile
