// Answers the arena's turns with the search.
#pragma once

#include "boss/search.h"
#include "ninefold/ninefold.h"

namespace boss {

// The search stops at most_playouts, or when the clock says, whichever comes first.
ninefold::Answer answer(const ninefold::Turn& turn, Search& search, int64_t most_playouts);

}  // namespace boss
