#include "boss/network.h"

const boss::Weights boss::kTrainedWeights = {
#include "boss/weights.inc"
};
