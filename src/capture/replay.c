/* Part of a capture. */
#include "capture/inventory.h"
