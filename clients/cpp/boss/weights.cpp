#include "boss/network.h"

namespace boss {

const Weights kPlainWeights = {
#include "boss/plain_weights.inc"
};

const Weights kBoldWeights = {
#include "boss/bold_weights.inc"
};

}  // namespace boss
