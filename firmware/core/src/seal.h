/* Tells retained memory that the core left whole from noise, and from a change cut short. */
#ifndef SUBLET_SEAL_H
#define SUBLET_SEAL_H

#include "sublet/retained.h"

void sublet_seal(sublet_retained *retained);
bool sublet_is_sealed(const sublet_retained *retained);

#endif
